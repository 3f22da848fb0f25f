"""Coverity's `cov-format-errors --json-output`, and the rows of a view of Coverity Connect."""

from typing import Any

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, line_number, severity

_DISMISSED = ("False Positive", "Intentional")


class CoverityScan(Importer):
    name = "coverity"

    def recognises(self, document: Document) -> bool:
        return document.fields.get("type") == "Coverity issues"

    def read(self, document: Document) -> Report:
        fields = document.fields
        report = Report(tool="coverity", findings=[], suppressed=int(fields.get("suppressedIssueCount") or 0))
        for issue in fields["issues"]:
            triage = (issue.get("stateOnServer") or {}).get("triage") or issue.get("localTriage") or {}
            report.add(_of_issue(issue), is_suppressed=triage.get("classification") in _DISMISSED)
        if error := fields.get("error"):
            report.problems.append(Unit(WHOLE_RUN, "failed", f"Coverity: {error}"[:300]))
        return report


class CoverityView(Importer):
    name = "coverity-view"

    def recognises(self, document: Document) -> bool:
        return "viewContentsV1" in document.fields

    def read(self, document: Document) -> Report:
        view, report = document.fields["viewContentsV1"], Report(tool="coverity", findings=[])
        for row in view["rows"]:
            if row.get("status") != "Fixed":
                report.add(_of_row(row), is_suppressed=row.get("classification") in _DISMISSED)
        if report.findings and not any(finding.line for finding in report.findings):
            report.notes.append("The view has no column of line numbers, so its findings name only files.")
        report.check_listed(len(view["rows"]), view.get("totalRows"))
        return report


def _of_issue(issue: dict[str, Any]) -> Finding:
    checker = issue.get("checkerProperties") or {}
    return Finding(
        file=issue.get("strippedMainEventFilePathname") or issue["mainEventFilePathname"],
        line=line_number(issue.get("mainEventLineNumber")),
        cwes=cwes(checker.get("cweCategory")),
        title=checker.get("subcategoryShortDescription"),
        message=checker.get("subcategoryLongDescription") or "",
        severity=severity(checker.get("impact")),
        tool="coverity",
        rule_id=issue["checkerName"],
    )


def _of_row(row: dict[str, Any]) -> Finding:
    return Finding(
        file=row["displayFile"],
        # A defect with several occurrences has the line `Various`.
        line=line_number(str(row.get("lineNumber") or "").removeprefix("Various")),
        cwes=cwes(row["cwe"]),
        title=row.get("displayType"),
        severity=severity(row.get("displayImpact")),
        tool="coverity",
        rule_id=row.get("checker"),
    )
