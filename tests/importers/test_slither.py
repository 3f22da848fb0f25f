import json

import pytest

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import Document


def element(kind, name, lines, parent=None):
    return {
        "type": kind,
        "name": name,
        "source_mapping": {"filename_relative": "src/Bank.sol", "lines": lines},
        "type_specific_fields": {"parent": parent} if parent else {},
    }


BANK = element("contract", "Bank", [3, 4, 30])
PAY = element("function", "pay", [10, 11, 12, 13], BANK)
AUDIT = element("function", "audit", [20, 21], BANK)


def result(check, *elements, impact="High"):
    return {
        "check": check,
        "impact": impact,
        "confidence": "Medium",
        "description": "x\n",
        "elements": elements,
    }


def read(results, success=True, error=None):
    return parse_report(
        Document("s.json", json.dumps({"success": success, "error": error, "results": results}))
    )


@pytest.mark.parametrize(
    ("elements", "place"),
    [
        ([PAY], ("Bank", "pay", 10, 13)),
        ([PAY, element("node", "a", [21], AUDIT), element("node", "b", [12], PAY)], ("Bank", "pay", 12, 12)),
        ([element("variable", "owner", [4], BANK), PAY, AUDIT], ("Bank", "pay", 10, 13)),
        ([element("variable", "to", [11], PAY)], ("Bank", "pay", 11, 11)),
        ([BANK], ("Bank", None, 3, 30)),
        ([], (None, None, None, None)),
    ],
)
def test_a_result_is_placed_at_its_first_function(elements, place):
    [found] = read({"detectors": [result("suicidal", *elements)]}).findings
    assert (found.contract, found.function, found.line, found.end_line) == place


def test_classes_and_severities():
    results = [
        result("reentrancy-no-eth", PAY, impact="Medium"),
        result("divide-before-multiply", PAY),
        result("constable-states", PAY, impact="Optimization"),
    ]
    assert [(f.vuln_class, f.rule_id, f.severity) for f in read({"detectors": results}).findings] == [
        ("reentrancy", "reentrancy-no-eth", "medium"),
        ("rounding-precision", "divide-before-multiply", "high"),
        ("constable-states", "constable-states", "info"),
    ]


def test_a_clean_run_is_a_report_with_no_findings():
    report = read({})
    assert (report.tool, report.findings) == ("slither", [])


def test_a_run_that_looked_for_nothing_is_not_clean():
    with pytest.raises(BadInput, match="failed: solc not found"):
        read({}, success=False, error="solc not found")
    with pytest.raises(BadInput, match="printers"):
        read({"printers": []})
