import json

import pytest

from tests.support.damage import damaged
from tests.support.imports import saved, score_report
from tests.support.samples import LABELS, REPORTS
from tests.support.suites import counts
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.importers import importers, parse_report
from vulnbench_dagster.importers.base import Document
from vulnbench_dagster.importers.saved_scan import saved_scan
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families import families


def document(content):
    return Document("report.out", content if isinstance(content, str) else json.dumps(content))


@pytest.mark.parametrize("name", importers())
def test_a_report_is_recognised_by_its_own_importer_alone(name):
    assert [other for other, kind in importers().items() if kind().recognises(document(REPORTS[name]))] == [
        name
    ]


# ScaBench's needs a judge, two name no CWE, and one no parameter.
@pytest.mark.parametrize(
    "name", sorted(importers().keys() - {"scabench", "no-findings", "pmd", "burp-graphql"})
)
def test_a_report_finds_its_bug(workspace, tmp_path, name):
    labels = "litmus.json" if name in ("litmus", "slither") else "vuln-list.json"
    report = saved(tmp_path / "report.out", REPORTS[name])
    [result] = score_report(workspace, report, saved(tmp_path / labels, LABELS[labels]))
    assert counts(result)[0] == 1


@pytest.mark.parametrize("name", [name for name in importers() if name != "csv"])  # it may end after any row
def test_a_report_that_is_cut_off_anywhere_is_refused(name):
    text = document(REPORTS[name]).text.strip()
    for length in range(len(text)):
        with pytest.raises(BadInput, match=r"^report\.out "):
            parse_report(document(text[:length]))


@pytest.fixture(scope="module")
def truths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    paths = [saved(folder / name, LABELS[name]) for name in ("owasp.csv", "vuln-list.json", "litmus.json")]
    return [read_labels(Target(name="t", ground_truth=path))[1] for path in paths]


@pytest.mark.parametrize("name", importers())
def test_a_damaged_report_gives_a_clear_error_or_findings_that_can_be_kept_and_scored(truths, name):
    refused = 0
    for text in damaged(REPORTS[name]):
        try:
            report = parse_report(document(text))
        except BadInput as error:
            assert str(error).startswith("report.out"), text
            refused += 1
            continue
        # A saved scan is checked against the types that the store holds.
        assert parse_report(document(saved_scan(report))) == report, text
        assert all(abs(n or 0) < 2**63 for each in report.findings for n in (each.line, *each.cwes)), text
        for truth in truths:
            family = families()[truth.family]()
            assert family.score(Task(truth, report.findings, family.policies[0])).metrics["tp"] <= 1, text
    assert refused
