"""gosec's `-fmt json`."""

from typing import Any

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import CONFIDENCE, cwes, line_number, severity


class Gosec(Importer):
    name = "gosec"

    def recognises(self, document: Document) -> bool:
        return {"Issues", "Stats"} <= document.fields.keys()

    def read(self, document: Document) -> Report:
        fields = document.fields
        report = Report(tool="gosec", version=fields.get("GosecVersion"), findings=[])
        for issue in fields["Issues"] or ():
            report.add(_finding(issue), is_suppressed=bool(issue.get("nosec") or issue.get("suppressions")))
        # Code that does not compile is not analysed.
        for file, errors in (fields.get("Golang errors") or {}).items():
            report.problems.append(Unit(file or WHOLE_RUN, "failed", f"gosec: {errors[0]['error']}"[:300]))
        if fields["Stats"].get("files") == 0:
            report.problems.append(Unit(WHOLE_RUN, "failed", "gosec examined no file"))
        return report


def _finding(issue: dict[str, Any]) -> Finding:
    first, _, last = str(issue["line"]).partition("-")
    weakness = issue.get("cwe") or {}
    return Finding(
        file=issue["file"],
        line=line_number(first),
        end_line=line_number(last),
        cwes=cwes(weakness.get("id") or weakness.get("ID")),
        message=issue.get("details") or "",
        severity=severity(issue.get("severity")),
        confidence=CONFIDENCE.get(str(issue.get("confidence")).upper()),
        tool="gosec",
        rule_id=issue["rule_id"],
    )
