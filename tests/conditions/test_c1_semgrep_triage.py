import json

import pytest

from tests.support.provider import Text
from tests.support.suites import counts, number_in, run_cell
from vulnbench_dagster.core.errors import BadInput


def verdicts(asked, verdict):
    return {name: {"reason": "r", "verdict": verdict, "confidence": 0.8} for name in asked.schema["required"]}


def perfect(asked):
    return verdicts(asked, "confirmed" if number_in(asked.prompt) % 2 else "not_supported")


@pytest.fixture
def saved(suite, tmp_path):
    return {"scan_in": str(suite.semgrep_report(tmp_path / "semgrep.json"))}


def test_a_perfect_triager_removes_every_false_alarm_and_no_real_bug(workspace, suite, provider, saved):
    provider.script = perfect
    assert counts(run_cell(workspace, suite.target, "B1", knobs=saved)) == (4, 4, 0, 0)
    assert counts(run_cell(workspace, suite.target, "C1", "local:one", saved)) == (4, 0, 0, 4)


@pytest.mark.parametrize("reply", [Text("all false alarms"), {}])
def test_an_alert_with_no_verdict_still_stands(workspace, suite, provider, saved, reply):
    provider.script = lambda asked: reply if number_in(asked.prompt) == 2 else perfect(asked)
    result = run_cell(workspace, suite.target, "C1", "local:one", saved)
    assert (result.scorecard.status, counts(result)) == ("incomplete", (4, 1, 0, 3))


def test_a_file_with_no_alert_is_ok_and_many_alerts_take_several_calls(workspace, suite, provider, tmp_path):
    report = suite.semgrep_report(tmp_path / "semgrep.json")
    [first, *_] = json.loads(report.read_text())["results"]
    report.write_text(json.dumps({"results": [first | {"check_id": f"rule{n}"} for n in range(25)]}))
    provider.script = perfect
    result = run_cell(workspace, suite.target, "C1", "local:one", {"scan_in": str(report)})
    assert [len(asked.schema["required"]) for asked in provider.asked] == [10, 10, 5]
    assert (result.evaluation.n_units, result.evaluation.coverage, result.evaluation.n_findings) == (8, 1, 25)


def test_a_saved_scan_respects_the_sample(workspace, suite, provider, saved, tmp_path):
    provider.script = perfect
    part = tmp_path / "part.json"
    run_cell(workspace, suite.target, "B1", knobs=saved | {"sample_files": 4, "scan_out": str(part)})
    result = run_cell(workspace, suite.target, "C1", "local:one", {"scan_in": str(part), "sample_files": 4})
    assert (counts(result), len(provider.asked)) == ((2, 0, 0, 2), 4)
    with pytest.raises(BadInput, match="does not cover 4 of the 8 files"):
        run_cell(workspace, suite.target, "C1", "local:one", {"scan_in": str(part)})
