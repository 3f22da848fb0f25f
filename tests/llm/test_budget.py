import subprocess
import sys
import threading
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.commands import sql, vulnbench
from tests.support.money import foresee_exactly
from tests.support.provider import Drop, Status, Text
from tests.support.suites import make_suite, run_cell
from vulnbench_dagster.core.evaluation import now

MODEL = "local:one"


@pytest.fixture
def run(workspace, suite, priced, monkeypatch):
    foresee_exactly(monkeypatch)
    return lambda **settings: run_cell(workspace, suite.target, "B3", MODEL, **{"concurrency": 1} | settings)


def test_a_spent_budget_leaves_the_cell_incomplete_and_the_next_run_pays_for_the_rest(provider, run):
    stopped = run(budget=0.03)
    assert (stopped.scorecard.status, stopped.evaluation.coverage) == ("incomplete", 3 / 8)
    assert "budget of $0.03 is spent" in stopped.scorecard.error
    resumed = run(budget=0.05)
    assert (resumed.scorecard.status, len(provider.asked)) == ("complete", 8)
    assert resumed.evaluation.cost_usd == pytest.approx(0.08)


def test_calls_in_flight_do_not_overshoot(workspace, provider, priced, tmp_path):
    provider.latency = 0.02
    target = make_suite(tmp_path / "large", 60).target
    run_cell(workspace, target, "B3", MODEL, budget=0.405, concurrency=32)
    assert len(provider.asked) == 40


def test_replies_far_longer_than_their_forecast_overshoot_by_one_call_at_most(provider, run):
    long = Text('{"findings": []}', usage={"eval_count": 2000})
    provider.latency, provider.script = 0.02, lambda asked: long if provider.asked[1:] else {"findings": []}
    run(budget=0.5, concurrency=8)
    assert len(provider.asked) == 2


def test_a_call_that_does_not_fit_is_not_sent(workspace, suite, provider, priced):
    assert "forecast cost" in run_cell(workspace, suite.target, "B3", MODEL, budget=0.02).scorecard.error
    assert provider.asked == []


def start(workspace, folder, budget):
    """A process of its own, on a suite of its own."""
    suite = make_suite(folder, 30)
    for path in suite.source.iterdir():
        path.write_text(f"{path.read_text()}    {folder.name}()\n")
    code = f"""
from pathlib import PosixPath
import pytest
from tests.support.money import foresee_exactly
from tests.support.suites import Suite, run_cell
from vulnbench_dagster.core.workspace import Workspace
foresee_exactly(pytest.MonkeyPatch())
target = {suite!r}.target.model_copy(update={{"name": {folder.name!r}}})
run_cell({workspace!r}, target, "B3", {MODEL!r}, daily_budget={budget}, concurrency=4)
"""
    return subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[2])


def test_processes_share_the_daily_budget(workspace, provider, priced, tmp_path):
    provider.latency = 0.03
    assert [each.wait(120) for each in [start(workspace, tmp_path / name, 0.2) for name in "ab"]] == [0, 0]
    assert len(provider.asked) == 20


def test_a_call_in_flight_at_a_kill_stays_counted_and_holds_no_one_up(workspace, provider, run, tmp_path):
    arrived = threading.Event()
    provider.script = lambda asked: arrived.set() or Drop(after=60)
    process = start(workspace, tmp_path / "killed", 0.05)
    assert arrived.wait(120)
    process.kill(), process.wait()
    provider.script = lambda asked: {"findings": []}
    run(daily_budget=0.05)
    assert len(provider.asked) == 5


def test_each_attempt_that_times_out_counts(workspace, provider, run):
    (workspace.resources / "providers.toml").write_text("[local]\ntimeout = 0.3\nbackoff = 0\n")
    provider.script = lambda asked: Drop(after=2)
    assert run(budget=0.03).scorecard.status == "incomplete"
    assert len(provider.asked) == 3


def test_a_corrected_price_applies_to_calls_already_made(workspace, provider, run):
    run(daily_budget=0.04)
    assert sql("SELECT round(sum(cost_usd), 6) FROM model_calls") == [(0.04,)]
    (workspace.resources / "prices.toml").write_text(f'["{MODEL}"]\ninput = 25\noutput = 250\n')
    assert sql("SELECT round(sum(cost_usd), 6) FROM model_calls") == [(0.02,)]
    result = run(daily_budget=0.04)
    assert (result.scorecard.status, len(provider.asked)) == ("complete", 8)
    assert result.evaluation.cost_usd == pytest.approx(0.04)
    assert sql("SELECT round(cost_usd, 6) FROM leaderboard") == [(0.04,)]


def test_a_usage_of_nothing_is_an_unknown_cost(provider, run):
    provider.script = lambda asked: Text('{"findings": []}', usage={"prompt_eval_count": 0, "eval_count": 0})
    assert run().evaluation.cost_usd is None


def test_what_the_earlier_release_spent_today_counts(workspace, provider, run):
    (workspace.folder("spend", now().date().isoformat()) / "segment.txt").write_text("0.030000000000\n")
    run(daily_budget=0.05)
    assert len(provider.asked) == 2


def test_one_budget_covers_every_cell_of_a_command(suite, provider, run):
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
        (Text('{"findings": []}', usage={"prompt_eval_count": None, "eval_count": None}), 3),
        (Text('{"findings": []}', usage={"prompt_eval_count": 0, "eval_count": 0}), 3),
        (Status(400), 8),
    ],
    ids=["a useless reply is billed", "so is one with no token counts", "or counts of 0", "an error is not"],
)
def test_what_counts_against_the_budget(provider, run, reply, calls):
    provider.script = lambda asked: reply
    run(budget=0.03)
    assert len(provider.asked) == calls


@pytest.mark.parametrize("budget", ["-1", "nan", "inf", "$5"])
def test_a_budget_that_is_no_sum_is_refused(suite, budget):
    vulnbench("run", "--condition", "B3", "--model", "mock", *suite.flags, f"--budget={budget}", expect=2)
