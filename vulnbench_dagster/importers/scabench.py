"""ScaBench's findings file: what its baseline runner writes, and what it asks of other tools."""

from typing import Any

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import CONFIDENCE, line_number, severity


class ScaBenchFindings(Importer):
    name = "scabench"

    def recognises(self, document: Document) -> bool:
        findings = document.fields.get("findings")
        if not isinstance(findings, list):
            return False
        if findings:
            first = findings[0]
            return (
                isinstance(first, dict)
                and "case_id" not in first
                and bool({"title", "description"} & {*first})
            )
        return "project" in document.fields

    def read(self, document: Document) -> Report:
        report = document.fields
        findings = [_finding(number, item) for number, item in enumerate(report["findings"], 1)]
        problems = []
        if skipped := int(report.get("files_skipped") or 0):
            problems = [Unit(WHOLE_RUN, "skipped", f"the report says that {skipped} file(s) were skipped")]
        elif report.get("files_analyzed") == 0 and not findings:
            problems = [Unit(WHOLE_RUN, "failed", "the report says that no file was analysed")]
        stated = int(report.get("total_findings") or len(findings))
        return Report(
            tool=(_text(report.get("tool")) or self.name).lower(),
            findings=findings,
            project=_text(report.get("project")),
            problems=problems,
            notes=[]
            if stated == len(findings)
            else [f"The report counts {stated} findings and holds {len(findings)}."],
        )


def _finding(number: int, item: dict[str, Any]) -> Finding:
    title, description = _text(item.get("title")), _text(item.get("description"))
    if not (title or description):
        raise ValueError(f"finding {number} has neither a title nor a description")
    return Finding(
        title=title,
        message=description or "",
        file=_text(item.get("file")),
        line=line_number(item.get("line")),
        contract=_text(item.get("contract")),
        function=_text(item.get("function")),
        location=_text(item.get("location")),
        vuln_class=_text(item.get("vulnerability_type")),
        severity=severity(item.get("severity")),
        confidence=_confidence(item.get("confidence")),
        tool=(_text(item.get("reported_by_model")) or "").lower() or None,
    )


def _text(value: object) -> str | None:
    """A model sometimes gives a list where one text was asked for."""
    parts = value if isinstance(value, list) else [value]
    return "; ".join(str(part).strip() for part in parts if part is not None) or None


def _confidence(value: Any) -> float | None:
    if value in (None, ""):
        return None
    number = CONFIDENCE.get(str(value).upper()) or float(value)
    return number if 0 <= number <= 1 else None
