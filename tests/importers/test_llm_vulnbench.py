import json

import pytest

from tests.support.commands import vulnbench
from tests.support.imports import score_report
from tests.support.suites import counts
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import Document


def item(condition="B3", location=None, **fields):
    place = location or {"kind": "source", "file": "x.py", "line": 3}
    return {"vuln_class": 89, "location": place, "source_condition": condition} | fields


def read(*items):
    return parse_report(Document("findings.json", json.dumps(items)))


def test_each_kind_of_location():
    web = {"kind": "endpoint", "url": "http://shop/find", "method": "POST", "param": "q"}
    source, endpoint, case = read(
        item(vuln_class=89.0, confidence=0.5, verdict="not_supported"),
        item(location=web, vuln_class=0),
        item(location={"kind": "test_case", "test_case": "T1"}),
    ).findings
    assert (source.file, source.line, source.cwes, source.confidence) == ("x.py", 3, (89,), 0.5)
    assert (endpoint.url, endpoint.method, endpoint.parameter, endpoint.cwes) == (web["url"], "POST", "q", ())
    assert (case.case_id, case.is_alarm, source.is_alarm) == ("T1", True, False)


def test_the_conditions_in_one_file_are_scored_apart():
    parts = read(item("B1"), item("B3"), item("B1")).parts
    assert [(part.tool, [each.tool for each in part.findings]) for part in parts] == [
        ("vulnbench:b1", ["semgrep", "semgrep"]),
        ("vulnbench:b3", [None]),
    ]


def test_an_unknown_verdict_is_refused():
    with pytest.raises(BadInput, match="the verdict 'perhaps' is none of"):
        read(item(verdict="perhaps"))


def test_our_own_findings_out_scores_as_the_run_did(workspace, suite, tmp_path):
    outputs = ("-o", tmp_path / "run.json", "--findings-out", tmp_path / "findings.json")
    vulnbench("run", "--condition", "B3", "--model", "mock", *suite.flags, *outputs)
    [run] = json.loads((tmp_path / "run.json").read_text())
    [result] = score_report(workspace, tmp_path / "findings.json", suite.labels)
    assert counts(result) == tuple(run["metrics"][name] for name in ("tp", "fp", "fn", "tn"))
    assert result.evaluation.condition == "vulnbench:b3:mock"
    assert result.evaluation.n_findings == run["n_findings"] > 0
