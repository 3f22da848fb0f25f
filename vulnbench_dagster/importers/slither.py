"""Slither's `--json` output."""

import re
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers.base import Document, Importer, Report
from vulnbench_dagster.importers.fields import CONFIDENCE, line_number, severity


class SlitherJson(Importer):
    name = "slither"

    def recognises(self, document: Document) -> bool:
        return "success" in document.fields and isinstance(document.fields.get("results"), dict)

    def read(self, document: Document) -> Report:
        report = document.fields
        if report["success"] is not True:
            cause = str(report.get("error")).strip()[-300:]
            raise BadInput(f"{document.origin} records a Slither run that failed: {cause}")
        results = report["results"]
        if "printers" in results and "detectors" not in results:
            raise BadInput(f"{document.origin} holds Slither's printers, which run instead of its detectors.")
        # A clean run has no `detectors` key.
        return Report(tool="slither", findings=[_finding(result) for result in results.get("detectors", [])])


def _finding(result: dict[str, Any]) -> Finding:
    elements = result.get("elements") or []
    place = _first(elements, "function") or _first(elements, "contract") or next(iter(elements), {})
    statement = _first([element for element in elements if _parent(element) == place], "node")
    source = (statement or place).get("source_mapping") or {}
    lines = source.get("lines") or [None]
    check = result["check"]
    return Finding(
        file=source.get("filename_relative"),
        line=line_number(lines[0]),
        end_line=line_number(lines[-1]),
        contract=_enclosing(place, "contract"),
        function=_enclosing(place, "function"),
        vuln_class=class_of_rule(check),
        title=check,
        message=(result.get("description") or "").strip(),
        severity="info" if result["impact"] == "Optimization" else severity(result["impact"]),
        confidence=CONFIDENCE.get(str(result.get("confidence")).upper()),
        tool="slither",
        rule_id=check,
    )


def class_of_rule(rule_id: str) -> str:
    """Slither's SARIF puts the impact and the confidence before a check's name: `0-1-reentrancy-eth`."""
    check = re.sub(r"^\d-\d-", "", rule_id)
    if check.startswith("reentrancy-"):
        return "reentrancy"
    return "rounding-precision" if check == "divide-before-multiply" else check


def _first(elements: list[dict[str, Any]], kind: str) -> dict[str, Any]:
    return next((element for element in elements if element["type"] == kind), {})


def _parent(element: dict[str, Any]) -> Any:
    return (element.get("type_specific_fields") or {}).get("parent") or {}


def _enclosing(element: dict[str, Any], kind: str) -> str | None:
    """The name of the element, or of the nearest one around it, that is of this kind."""
    while element and element["type"] != kind:
        element = _parent(element)
    return element.get("name")
