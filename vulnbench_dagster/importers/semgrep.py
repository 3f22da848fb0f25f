"""Semgrep's `--json` output."""

from typing import Any

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Importer, Report
from vulnbench_dagster.importers.fields import CONFIDENCE, cwes, line_number, severity
from vulnbench_dagster.importers.unparsed import is_parse_failure, unparsed_notes


class SemgrepJson(Importer):
    name = "semgrep"

    def recognises(self, document: Document) -> bool:
        results = document.fields.get("results")
        if not isinstance(results, list):
            return False
        if results:
            return isinstance(results[0], dict) and "check_id" in results[0]
        keys = document.fields.keys()
        is_bandits = not keys.isdisjoint(("generated_at", "metrics"))
        return not is_bandits and not keys.isdisjoint(("errors", "paths"))

    def read(self, document: Document) -> Report:
        report = document.fields
        kept = [result for result in report["results"] if not result.get("extra", {}).get("is_ignored")]
        scanned = report.get("paths", {}).get("scanned")
        errors = [error for error in report.get("errors", []) if error.get("level") != "info"]
        unparsed = [error for error in errors if error.get("path") and is_parse_failure(_kind(error))]
        return Report(
            tool="semgrep",
            is_anonymous="errors" not in report,  # Semgrep itself always writes them
            version=report.get("version"),
            findings=[_finding(result) for result in kept],
            scanned=None if scanned is None else tuple(scanned),
            problems=[_problem(error) for error in errors if error not in unparsed],
            notes=unparsed_notes("Semgrep", [error["path"] for error in unparsed]),
            suppressed=len(report["results"]) - len(kept),
        )


def _finding(result: dict[str, Any]) -> Finding:
    extra = result.get("extra", {})
    metadata = extra.get("metadata") or {}
    named = metadata.get("cwe")
    return Finding(
        file=result["path"],
        line=line_number(result.get("start", {}).get("line")),
        end_line=line_number(result.get("end", {}).get("line")),
        # A CWE that is named twice stays so: the realvuln policy counts it twice.
        cwes=tuple(cwe for each in named for cwe in cwes(each)) if isinstance(named, list) else cwes(named),
        vuln_class=str(metadata.get("vuln_class") or "") or None,
        message=extra.get("message") or "",
        severity=severity(extra.get("severity")),
        confidence=CONFIDENCE.get(str(metadata.get("confidence")).upper()),
        tool="semgrep",
        rule_id=result["check_id"],
    )


def _kind(error: dict[str, Any]) -> str:
    kind = error.get("type", "error")
    return str(kind[0] if isinstance(kind, list) else kind)


def _problem(error: dict[str, Any]) -> Unit:
    message = " ".join(str(error.get("message") or error.get("long_msg") or "").split())[:300]
    return Unit(error.get("path") or WHOLE_RUN, "failed", f"Semgrep: {_kind(error)}: {message}")
