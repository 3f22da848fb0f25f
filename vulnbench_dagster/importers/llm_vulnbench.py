"""The findings array of llm-vulnbench, and of our own `--findings-out`, which extends it."""

from collections import defaultdict
from typing import Any

from pydantic import TypeAdapter

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import cwes, line_number, severity, verdict

# llm-vulnbench does not record the scanner, but these conditions are a scanner's raw output.
_SCANNERS = {"B1": "semgrep", "B2": "zap"}
_SCOPE_UNKNOWN = "The file does not say what was examined. If that was a sample, give its folder as --source."
_OUR_FINDING = TypeAdapter(Finding)


class LlmVulnbench(Importer):
    name = "llm-vulnbench"

    def recognises(self, document: Document) -> bool:
        items = document.json
        first = items[0] if isinstance(items, list) and items else None
        return isinstance(first, dict) and "vuln_class" in first and isinstance(first.get("location"), dict)

    def read(self, document: Document) -> Report:
        cells: dict[tuple[Any, ...], list[Finding]] = defaultdict(list)
        for item in document.json:
            cell = (item.get(key) for key in ("target", "source_condition", "model", "evaluation_id"))
            cells[tuple(cell)].append(_finding(item))
        parts = [
            Report(
                tool=":".join(filter(None, ["vulnbench", condition, model])).lower(),
                findings=findings,
                is_mock=str(model).partition(":")[0] == "mock",
                project=target,
                notes=[_SCOPE_UNKNOWN],
            )
            for (target, condition, model, _), findings in cells.items()
        ]
        if len(parts) == 1:
            return parts[0]
        return Report(tool="vulnbench", findings=[f for part in parts for f in part.findings], parts=parts)


def _finding(item: dict[str, Any]) -> Finding:
    if "evaluation_id" in item:
        return _OUR_FINDING.validate_python(item["extra"])
    place = item["location"]
    confidence = item.get("confidence")
    return Finding(
        file=place.get("file"),
        line=line_number(place.get("line")),
        url=place.get("url"),
        method=place.get("method"),
        parameter=place.get("param"),
        case_id=place.get("test_case"),
        cwes=cwes(item["vuln_class"]),
        message=item.get("message") or "",
        severity=severity((item.get("extra") or {}).get("risk")),
        confidence=None if confidence is None else float(confidence),
        verdict=verdict(item.get("verdict")),
        evidence=item.get("evidence"),
        tool=_SCANNERS.get(item.get("source_condition", "")),
        rule_id=item.get("rule_id"),
    )
