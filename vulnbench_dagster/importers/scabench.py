"""ScaBench's findings file: what its baseline runner writes, and what it asks of other tools."""

import re
from typing import Any

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import CONFIDENCE, cwes, line_number, severity

_KEYS = {
    *("id", "title", "description", "severity", "confidence", "status", "reported_by_model"),
    *("file", "line", "location", "contract", "function", "vulnerability_type", "cwe"),
}
_FOREIGN = re.compile("cwe|path|filename|line_?n|start", re.IGNORECASE)


class ScaBenchFindings(Importer):
    name = "scabench"

    def recognises(self, document: Document) -> bool:
        findings = document.fields.get("findings")
        if not isinstance(findings, list):
            return False
        if not findings:
            return "project" in document.fields
        first = findings[0]
        if not isinstance(first, dict) or "case_id" in first or not {"title", "description"} & {*first}:
            return False
        # Many tools list `findings` with a title. Read as prose, theirs would lose its place and its CWE.
        is_plain = first.keys() <= _KEYS
        return is_plain or (
            "project" in document.fields and not any(map(_FOREIGN.search, first.keys() - _KEYS))
        )

    def read(self, document: Document) -> Report:
        report = document.fields
        findings = [_finding(number, item) for number, item in enumerate(report["findings"], 1)]
        problems = []
        if skipped := int(report.get("files_skipped") or 0):
            problems = [Unit(WHOLE_RUN, "skipped", f"the report says that {skipped} file(s) were skipped")]
        elif report.get("files_analyzed") == 0 and not findings:
            problems = [Unit(WHOLE_RUN, "failed", "the report says that no file was analysed")]
        stated = int(report.get("total_findings") or len(findings))
        models = {_text(item.get("reported_by_model")) for item in report["findings"]}
        return Report(
            tool=(_text(report.get("tool")) or self.name).lower(),
            findings=findings,
            project=_text(report.get("project")),
            problems=problems,
            run={**(report.get("token_usage") or {}), "model": models.pop() if len(models) == 1 else None},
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
        cwes=cwes(item.get("cwe")),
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
