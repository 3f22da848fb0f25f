import json

import pytest

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import Document

ENTRY = {"case_id": "case001", "contract": "Bank", "function": None, "vuln_class": "dos", "severity": "High"}


def read(report):
    return parse_report(Document("findings.json", json.dumps(report)))


def test_v0_with_lines_and_v1_with_a_version():
    [old] = read({"tool": "Mine", "findings": [ENTRY | {"lines": [30, 36], "note": "why"}]}).findings
    assert (old.case_id, old.line, old.end_line, old.severity, old.message) == (
        "case001",
        30,
        36,
        "high",
        "why",
    )
    new = read({"schema_version": "1.0.0", "tool": "Mine", "tool_version": "2", "findings": [ENTRY]})
    assert (new.tool, new.version, new.findings[0].line) == ("mine", "2", None)


def test_a_report_with_no_findings_keeps_its_tool():
    report = read({"tool": "mine", "findings": []})
    assert (report.tool, report.findings) == ("mine", [])


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"contract": "Bank"}, "lacks 'case_id'"),
        (ENTRY | {"lines": "30"}, "not a list"),
        (ENTRY | {"contract": 7}, "text"),
    ],
)
def test_a_bad_finding_is_refused(entry, cause):
    with pytest.raises(BadInput, match=cause):
        read({"tool": "mine", "findings": [ENTRY, entry]})
