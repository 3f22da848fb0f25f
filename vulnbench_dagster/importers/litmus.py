"""The findings format of the Litmus benchmark, v0 and v1."""

from typing import Any

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import line_number, severity


class LitmusFindings(Importer):
    name = "litmus"

    def recognises(self, document: Document) -> bool:
        findings = document.fields.get("findings")
        if not isinstance(findings, list):
            return False
        if findings:
            return isinstance(findings[0], dict) and "case_id" in findings[0]
        return "tool" in document.fields and "project" not in document.fields  # that is ScaBench's

    def read(self, document: Document) -> Report:
        report = document.fields
        tool = (report.get("tool") or "unknown").strip().lower()
        return Report(
            tool=tool,
            version=report.get("tool_version"),
            findings=[_finding(entry, tool) for entry in report["findings"]],
        )


def _finding(entry: dict[str, Any], tool: str) -> Finding:
    lines = entry.get("lines") or [None]
    if not isinstance(lines, list):
        raise TypeError(f"`lines` is {lines!r}, not a list such as [30, 36]")
    return Finding(
        case_id=entry["case_id"],
        contract=entry.get("contract"),
        function=entry.get("function"),
        line=line_number(lines[0]),
        end_line=line_number(lines[-1]),
        vuln_class=entry.get("vuln_class"),
        severity=severity(entry.get("severity")),
        message=entry.get("note") or "",
        tool=tool,
    )
