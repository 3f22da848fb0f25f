import pytest

from tests.support.imports import realvuln_labels, saved, score_report, semgrep_report, semgrep_result
from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.core.errors import BadInput

HIT = ("a/x.py", 20, 89)
OF_A_MODEL = {"results": [semgrep_result(*HIT)]}
METRICS = {"model": "gpt-x", "input_tokens": 100, "output_tokens": 20, "total_tokens": 520, "cost_usd": 1.5}
METRICS |= {"wall_clock_seconds": 60.0, "exit_status": "success"}
FACTS = ("kind", "model", "input_tokens", "output_tokens", "cost_usd", "seconds")


@pytest.fixture
def labels(tmp_path):
    return saved(tmp_path / "labels.json", realvuln_labels())


def facts(evaluation):
    return tuple(getattr(evaluation, name) for name in FACTS)


@pytest.mark.parametrize(
    ("content", "tool", "kind"),
    [(semgrep_report(HIT), None, "scanner"), (semgrep_report(HIT), "gpt-x", None), (OF_A_MODEL, None, None)],
)
def test_what_nobody_has_said_is_null(workspace, tmp_path, labels, content, tool, kind):
    [result] = score_report(workspace, saved(tmp_path / "report.json", content), labels, tool=tool)
    assert facts(result.evaluation) == (kind, None, None, None, None, None)
    assert result.evaluation.model_seconds is None


def test_each_run_has_the_facts_beside_it_and_one_with_no_report_counts(workspace, tmp_path, labels):
    runs = tmp_path / "agent"
    for number in (1, 3):
        saved(runs / f"run-{number}.json", OF_A_MODEL)
    saved(runs / "run-1.metrics.json", METRICS)
    saved(runs / "run-2.metrics.json", METRICS | {"cost_usd": 0.25, "exit_status": "timeout"})
    first, second, third = (each.evaluation for each in score_report(workspace, runs, labels))
    assert facts(first) == ("model", "gpt-x", 500, 20, 1.5, 60.0)
    assert (second.condition, second.repeat, second.status, second.cost_usd) == ("agent", 2, "failed", 0.25)
    assert "timeout" in second.error
    assert facts(third) == ("model", "gpt-x", None, None, None, None)


def test_findings_of_a_run_that_was_cut_short_are_incomplete(workspace, tmp_path, labels):
    saved(tmp_path / "run.metrics.json", METRICS | {"exit_status": "timeout"})
    [result] = score_report(workspace, saved(tmp_path / "run.json", OF_A_MODEL), labels)
    assert (result.scorecard.status, result.scorecard.metrics["tp"]) == ("incomplete", 1)


def test_corrected_facts_make_a_new_evaluation_and_bad_ones_are_refused(workspace, tmp_path, labels):
    report = saved(tmp_path / "run.json", OF_A_MODEL)
    for cost in (1.5, 2.5):
        saved(tmp_path / "run.metrics.json", METRICS | {"cost_usd": cost})
        assert score_report(workspace, report, labels)[0].evaluation.cost_usd == cost
    saved(tmp_path / "run.metrics.json", {"cost_usd": "$2"})
    with pytest.raises(BadInput, match=r"run\.metrics\.json: cost_usd"):
        score_report(workspace, report, labels)


def test_flags_go_before_the_file_and_amounts_are_of_one_run(workspace, tmp_path, labels):
    for number in (1, 2):
        report = saved(tmp_path / "agent" / f"run-{number}.json", OF_A_MODEL)
        saved(report.with_suffix(".metrics.json"), METRICS)
    bench = Workspace(workspace.root)
    with pytest.raises(BadInput, match="those of one run"):
        bench.score(report.parent, ground_truth=labels, cost_usd=3)
    [result] = bench.score(report, ground_truth=labels, tool_kind="hybrid", model="gpt-y", cost_usd=3)
    assert facts(result) == ("hybrid", "gpt-y", 500, 20, 3, 60.0)
