import json

import pytest

from tests.support.imports import semgrep_report, semgrep_result
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import WHOLE_RUN, Document


def read(report):
    return parse_report(Document("report.json", json.dumps(report)))


def test_a_result_is_a_finding():
    report = read(semgrep_report(("a/x.py", 20, 89), paths={"scanned": ["a/x.py", "b.py"]}))
    assert (report.tool, report.version, report.scanned) == ("semgrep", "1.190.0", ("a/x.py", "b.py"))
    place = {"file": "a/x.py", "line": 20, "end_line": 20}
    assert report.findings == [
        Finding(**place, cwes=(89,), message="tainted", severity="high", tool="semgrep", rule_id="rule")
    ]


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"cwe": "CWE-89: SQL injection, unlike CWE-79"}, (89,)),
        ({"cwe": ["CWE-89: SQL", "CWE-564: Hibernate", "CWE-89"]}, (89, 564, 89)),
        ({"references": ["CWE-79"]}, ()),
        (None, ()),
    ],
)
def test_the_cwe_is_a_string_or_a_list_and_never_prose(metadata, expected):
    result = semgrep_result("x.py", 1, None, metadata=metadata, message="See CWE-22")
    assert read(semgrep_report(results=[result])).findings[0].cwes == expected


def test_results_stay_apart_when_their_fingerprints_need_a_login():
    hidden = {"fingerprint": "requires login", "lines": "requires login"}
    results = [semgrep_result("x.py", line, 89, **hidden) for line in (1, 2)]
    report = read(semgrep_report(results=[*results, semgrep_result("x.py", 3, 89, is_ignored=True)]))
    assert ([each.line for each in report.findings], report.suppressed) == ([1, 2], 1)


def test_errors_are_units_that_did_not_end_well():
    errors = [
        {"level": "warn", "type": ["PartialParsing", []], "path": "half.py"},
        {"level": "warn", "type": "Timeout", "path": "slow.py"},
        {"level": "error", "type": "InvalidRuleSchemaError", "long_msg": "no pattern"},
        {"level": "info", "type": "IncompatibleRule"},
    ]
    assert [(each.unit, each.status) for each in read(semgrep_report(errors=errors)).problems] == [
        ("slow.py", "failed"),
        (WHOLE_RUN, "failed"),
    ]
