"""Bandit's `-f json` output."""

from typing import Any

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import CONFIDENCE, cwes, line_number, severity


class BanditJson(Importer):
    name = "bandit"

    def recognises(self, document: Document) -> bool:
        results = document.fields.get("results")
        if not isinstance(results, list):
            return False
        if results:
            return isinstance(results[0], dict) and "test_id" in results[0]
        return "_totals" in document.fields.get("metrics", ())

    def read(self, document: Document) -> Report:
        report = document.fields
        metrics = report.get("metrics", {})
        totals = metrics.get("_totals", {})
        return Report(
            tool="bandit",
            findings=[_finding(result) for result in report["results"]],
            scanned=tuple(file for file in metrics if file != "_totals") if metrics else None,
            problems=[
                Unit(error["filename"], "failed", f"Bandit: {error['reason']}")
                for error in report.get("errors", [])
            ],
            suppressed=int(totals.get("nosec", 0) + totals.get("skipped_tests", 0)),
        )


def _finding(result: dict[str, Any]) -> Finding:
    return Finding(
        file=result["filename"],
        line=line_number(result["line_number"]),
        end_line=line_number(max(result.get("line_range") or [0])),
        cwes=cwes((result.get("issue_cwe") or {}).get("id")),
        title=result.get("test_name"),
        message=result.get("issue_text") or "",
        severity=severity(result.get("issue_severity")),
        confidence=CONFIDENCE.get(str(result.get("issue_confidence")).upper()),
        tool="bandit",
        rule_id=result["test_id"],
    )
