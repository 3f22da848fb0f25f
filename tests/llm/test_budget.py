from datetime import timedelta

import pytest

from tests.support.commands import sql, vulnbench
from tests.support.provider import Status, Text
from tests.support.suites import make_suite, run_cell
from vulnbench_dagster.core.evaluation import now

MODEL = "local:one"


@pytest.fixture
def run(workspace, suite, priced):
    return lambda **settings: run_cell(workspace, suite.target, "B3", MODEL, **{"concurrency": 1} | settings)


def test_a_spent_budget_leaves_the_cell_incomplete_and_the_next_run_pays_for_the_rest(provider, run):
    stopped = run(budget=0.03)
    assert (stopped.scorecard.status, stopped.evaluation.coverage) == ("incomplete", 3 / 8)
    assert "budget of $0.03 is spent" in stopped.scorecard.error
    resumed = run(budget=0.05)
    assert (resumed.scorecard.status, len(provider.asked)) == ("complete", 8)
    assert resumed.evaluation.cost_usd == pytest.approx(0.08)


def test_the_overshoot_is_at_most_the_calls_in_flight(workspace, provider, priced, tmp_path):
    provider.latency = 0.02
    target = make_suite(tmp_path / "large", 40).target
    assert (
        run_cell(workspace, target, "B3", MODEL, budget=0.1, concurrency=4).scorecard.status == "incomplete"
    )
    assert 10 <= len(provider.asked) <= 10 + 3


def test_one_budget_covers_every_cell_of_a_command(suite, provider, priced):
    models = ["--model", "local:one", "local:two"]
    vulnbench(
        "run", "--condition", "B3", *models, *suite.flags, "--budget", 0.1, "--concurrency", 1, expect=1
    )
    assert len(provider.asked) == 10
    assert sql("SELECT status FROM scorecards ORDER BY model") == [("complete",), ("incomplete",)]


def test_a_budget_of_nothing_sends_nothing_and_still_uses_the_journal(provider, run):
    assert run(budget=0).scorecard.status == "incomplete"
    assert provider.asked == []
    run()
    assert run(budget=0, knobs={"max_files": 4}).scorecard.status == "complete"
    assert len(provider.asked) == 8


def test_the_daily_cap_holds_across_runs_until_the_next_day(provider, run, monkeypatch):
    run(daily_budget=0.05)
    assert "daily budget" in run(daily_budget=0.05).scorecard.error
    assert len(provider.asked) == 5
    monkeypatch.setattr("vulnbench_dagster.llm.budget.now", lambda: now() + timedelta(days=1))
    assert run(daily_budget=0.05).scorecard.status == "complete"
    assert len(provider.asked) == 8


def test_an_unknown_price_is_not_free(workspace, suite, provider):
    result = run_cell(workspace, suite.target, "B3", "api:openai:one", budget=100)
    assert (result.scorecard.status, provider.asked) == ("failed", [])
    assert "resources/prices.toml" in result.scorecard.error


def test_a_free_model_is_not_held_back(workspace, suite, provider):
    assert run_cell(workspace, suite.target, "B3", MODEL, budget=0).scorecard.status == "complete"


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (Text("not JSON"), 3),
        (Text('{"findings": []}', usage={"prompt_eval_count": None, "eval_count": None}), 1),
        (Status(400), 8),
    ],
    ids=["a useless reply is billed", "so is one with no token counts", "an error is not"],
)
def test_what_counts_against_the_budget(provider, run, reply, calls):
    provider.script = lambda asked: reply
    run(budget=0.03)
    assert len(provider.asked) == calls


@pytest.mark.parametrize("budget", ["-1", "nan", "inf", "$5"])
def test_a_budget_that_is_no_sum_is_refused(suite, budget):
    vulnbench("run", "--condition", "B3", "--model", "mock", *suite.flags, f"--budget={budget}", expect=2)
