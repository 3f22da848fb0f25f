from datetime import timedelta

import pytest

from tests.support.commands import sql, vulnbench
from tests.support.matrix import Daemon, declare, price
from tests.support.money import foresee_exactly
from tests.support.provider import Status, like_mock
from tests.support.suites import number_in
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.corpora.targets import declared_targets
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.launcher import prepare_ui

B3 = {"findings/B3", "scorecard/B3"}
C1 = {"findings/C1", "scorecard/C1"}


def test_each_new_entry_launches_its_own_partitions_only(workspace, provider, suite, tmp_path):
    knobs = {"scan_in": suite.semgrep_report(tmp_path / "scan.json")}
    declare(workspace, suite, ["B1", "B3"], ["local:one"], knobs=knobs)
    daemon = Daemon(workspace)
    assert daemon.settle() == [
        ("suite", {"corpus", "ground_truth", "semgrep_scan", "findings/B1", "scorecard/B1"}),
        ("local:one|suite", B3),
    ]
    vulnbench("models", "add", "local:two")
    assert daemon.settle() == [("local:two|suite", B3)]
    assert [asked.model for asked in provider.asked] == ["one"] * 8 + ["two"] * 8

    vulnbench("models", "remove", "local:one")
    declare(workspace, suite, ["B1", "B3", "C1"], ["local:two"], knobs=knobs)
    assert daemon.settle() == [("local:two|suite", C1)]
    assert sql("SELECT condition FROM leaderboard WHERE model = 'local:one'") == [("B3",)]


def test_a_partition_from_the_ui_is_run_and_one_from_a_one_off_run_is_not(workspace, provider, suite):
    declare(workspace, suite)
    vulnbench("run", "--target", "demo", "--condition", "B3", "--model", "mock", "--sample", 2)
    daemon = Daemon(workspace)
    assert daemon.settle() == []
    daemon.instance.add_dynamic_partitions("model", ["local:one", "no|spec"])
    assert daemon.settle() == [("suite", {"corpus", "ground_truth"}), ("local:one|suite", B3)]
    assert list(declared_models(workspace)) == ["local:one"]
    assert "'no|spec' is not run" in daemon.skipped

    vulnbench("models", "remove", "local:one")
    assert daemon.settle() == []
    assert not declared_models(workspace)


def test_a_cell_that_keeps_failing_is_tried_a_bounded_number_of_times(workspace, provider, suite):
    declare(workspace, suite, models=["local:absent"], automation="attempts = 2")
    daemon = Daemon(workspace)
    assert [key for key, _ in daemon.settle()] == ["suite", "local:absent|suite", "local:absent|suite"]
    assert "no attempt is left" in daemon.skipped
    assert sql("SELECT status, tp FROM leaderboard") == [("failed", None)]


def test_a_retry_makes_only_the_calls_that_failed(workspace, provider, suite):
    declare(workspace, suite, models=["local:one"])
    provider.script = lambda asked: Status(400) if number_in(asked.prompt) == 3 else like_mock(asked)
    daemon = Daemon(workspace)
    daemon.tick(), daemon.tick()
    assert sql("SELECT status FROM leaderboard") == [("incomplete",)]
    provider.script = like_mock
    assert len(daemon.settle()) == 1
    assert (sql("SELECT status FROM leaderboard"), len(provider.asked)) == ([("complete",)], 9)


@pytest.mark.parametrize(
    ("automation", "is_priced", "reason"),
    [("", True, "Set daily_budget"), ("daily_budget = 5", False, "price of api:openai:one is unknown")],
)
def test_no_money_is_spent_without_a_budget_and_a_price(
    workspace, provider, suite, automation, is_priced, reason
):
    declare(workspace, suite, models=["api:openai:one"], automation=automation)
    if is_priced:
        price(workspace, "api:openai:one")
    daemon = Daemon(workspace)
    assert daemon.settle() == []
    assert reason in daemon.skipped
    assert not provider.asked


def test_a_daily_budget_spreads_a_cell_over_more_days_than_it_has_attempts(
    workspace, provider, suite, monkeypatch
):
    foresee_exactly(monkeypatch)
    declare(workspace, suite, models=["local:one"], automation="daily_budget = 0.035\nattempts = 1")
    (workspace.resources / "providers.toml").write_text("[local]\nconcurrency = 1\n")
    price(workspace, "local:one")
    daemon, calls = Daemon(workspace), []
    for day in range(3):
        monkeypatch.setattr("vulnbench_dagster.llm.budget.now", lambda day=day: now() + timedelta(day))
        daemon.settle()
        calls.append(len(provider.asked))
    assert calls == [3, 6, 8]
    assert sql("SELECT status FROM leaderboard") == [("complete",)]


def test_a_day_with_no_room_for_a_call_uses_up_no_attempt(workspace, provider, suite, monkeypatch):
    declare(workspace, suite, models=["local:one"], automation="daily_budget = 0.005\nattempts = 1")
    price(workspace, "local:one")
    daemon = Daemon(workspace)
    daemon.settle()
    assert (provider.asked, "It goes on tomorrow" in daemon.skipped) == ([], True)
    declare(workspace, suite, models=["local:one"], automation="daily_budget = 5\nattempts = 1")
    daemon.settle()
    assert len(provider.asked) == 8


@pytest.mark.parametrize(("config", "calls"), [({}, 3), ({"budget": 0.05}, 5)])
def test_the_daily_budget_binds_a_run_of_the_ui_that_names_no_budget(
    workspace, provider, suite, monkeypatch, config, calls
):
    foresee_exactly(monkeypatch)
    declare(workspace, suite, models=["local:one"], automation="daily_budget = 0.03")
    price(workspace, "local:one")
    daemon = Daemon(workspace)
    requests = daemon.requests
    launch = {"resources": {"launch": {"config": config}}}
    daemon.requests = lambda: [each.with_replaced_attrs(run_config=launch) for each in requests()]
    while not provider.asked:
        assert daemon.tick()
    assert len(provider.asked) == calls


def test_a_provider_gets_no_more_runs_than_its_pool_has_slots(workspace, provider, suite):
    declare(workspace, suite, models=["local:one", "local:two", "mock"])
    daemon = Daemon(workspace)
    daemon.tick()
    assert [str(each.partition_key) for each in daemon.requests()] == ["local:one|suite", "mock|suite"]


def test_deleting_a_partition_undeclares_it_for_good_and_keeps_its_results(workspace, provider, suite):
    declare(workspace, suite, models=["local:one", "mock"])
    prepare_ui(workspace)
    daemon = Daemon(workspace)
    daemon.settle()
    on_axis = daemon.instance.get_dynamic_partitions
    daemon.instance.delete_dynamic_partition("model", "local:one")
    assert daemon.settle() == []
    assert list(declared_models(workspace)) == on_axis("model") == ["mock"]
    assert sql("SELECT count(*) FROM leaderboard") == [(2,)]

    daemon.instance.add_dynamic_partitions("model", ["local:one"])
    daemon.settle()
    assert list(declared_models(workspace)) == ["mock", "local:one"]

    for name in ("suite", "demo"):
        daemon.instance.delete_dynamic_partition("target", name)
    prepare_ui(workspace)
    assert not declared_targets(workspace) and not {"suite", "demo"} & set(on_axis("target"))


def test_what_a_person_interrupts_waits_for_a_person(workspace, provider, suite, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    declare(workspace, suite, models=["local:one"])
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr("vulnbench_dagster.engine.cells.detect", interrupt)
        vulnbench("backfill")
    declare(workspace, suite, ["B3", "A8"], ["local:one"])
    daemon = Daemon(workspace)
    assert daemon.settle() == [("local:one|suite", {"findings/A8", "scorecard/A8"})]
    assert "was cancelled" in daemon.skipped

    provider.script = lambda asked: Status(400)
    vulnbench("backfill", expect=1)
    provider.script = like_mock
    assert daemon.settle() == [("local:one|suite", B3)]


def test_a_cancelled_scan_holds_only_the_cells_that_start_from_it(workspace, suite, tmp_path):
    knobs = {"scan_in": suite.semgrep_report(tmp_path / "scan.json")}
    declare(workspace, suite, ["B1", "B3", "C1"], ["mock"], knobs=knobs)
    daemon = Daemon(workspace)
    [request] = daemon.requests()
    job = daemon.definitions.resolve_job_def(request.job_name)
    queued = daemon.instance.create_run_for_job(
        job, tags=request.tags, asset_selection=set(request.asset_selection)
    )
    daemon.instance.report_run_canceled(queued)
    assert daemon.settle() == [("suite", {"corpus", "ground_truth"}), ("mock|suite", B3)]
