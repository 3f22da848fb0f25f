import json
import random

import pytest

from tests.support.audits import mutated
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import Document

FINDING = {
    "title": "Reentrancy",
    "description": "It pays first.",
    "severity": "High",
    "confidence": 0.95,
    "location": ["pay()", "close()"],
    "file": "Vault.sol",
    "reported_by_model": "Some-Model",
}
REPORT = {
    "project": "kiln",
    "files_analyzed": 2,
    "files_skipped": 0,
    "total_findings": 1,
    "findings": [FINDING],
}


def read(document):
    return parse_report(Document("report.json", json.dumps(document)))


def test_a_baseline_file_gives_its_project_and_findings():
    report = read(REPORT)
    assert (report.tool, report.project, report.problems, report.notes) == ("scabench", "kiln", [], [])
    assert report.findings == [
        Finding(
            title="Reentrancy",
            message="It pays first.",
            severity="high",
            confidence=0.95,
            location="pay(); close()",
            file="Vault.sol",
            tool="some-model",
        )
    ]


def test_an_empty_report_is_clean_unless_it_says_that_work_was_not_done():
    empty = {"project": "kiln", "findings": []}
    assert (read(empty).findings, read(empty).problems) == ([], [])
    assert read(empty | {"files_analyzed": 0}).problems[0].status == "failed"
    assert read(REPORT | {"files_skipped": 3}).problems[0].status == "skipped"


def test_a_finding_with_nothing_to_judge_is_refused():
    with pytest.raises(BadInput, match="finding 2 has neither"):
        read(REPORT | {"findings": [FINDING, {"severity": "high"}]})


def test_damaged_reports_give_findings_or_a_clear_error():
    dice = random.Random(4)
    refused = 0
    for _ in range(300):
        try:
            assert all(isinstance(finding.message, str) for finding in read(mutated(REPORT, dice)).findings)
        except BadInput:
            refused += 1
    assert 0 < refused < 300
