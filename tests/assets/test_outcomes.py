"""Green means done."""

import dagster as dg
import pytest

from tests.support.commands import sql, vulnbench
from tests.support.launches import cell_assets, colour, latest, launch
from tests.support.matrix import declare, price
from tests.support.money import foresee_exactly
from tests.support.provider import Status, Text, like_mock
from tests.support.suites import number_in
from vulnbench_dagster.assets.metadata import rounded
from vulnbench_dagster.resources.instance import open_instance

B3, CELL = cell_assets("B3"), "local:one|suite"
RUN = ("run", "--target", "suite", "--model", "local:one", "--condition", "B3")


def colours(workspace, partition=CELL, assets=B3):
    return {colour(workspace, asset, partition) for asset in assets}


@pytest.mark.parametrize(
    ("settings", "cause"), [({}, "scripted failure"), ({"budget": 0.02}, "budget of $0.02")]
)
def test_a_cell_that_was_stopped_is_stored_and_fails_with_its_cause(
    workspace, provider, suite, monkeypatch, settings, cause
):
    foresee_exactly(monkeypatch)
    declare(workspace, suite, models=["local:one"])
    price(workspace, "local:one")
    if not settings:
        provider.script = lambda asked: Status(400) if number_in(asked.prompt) > 2 else like_mock(asked)
    [failure] = launch(workspace, B3, "suite", "local:one", **settings).get_step_failure_events()
    said = failure.step_failure_data.user_failure_data.description
    assert "25% coverage" in said and cause in said
    assert colours(workspace) == {"FAILED"}
    assert sql("SELECT status, coverage FROM leaderboard") == [("incomplete", 0.25)]
    assert not launch(workspace, ["scorecard/B3"], "suite", "local:one").success

    provider.script = like_mock
    assert launch(workspace, B3, "suite", "local:one").success
    assert colours(workspace) == {"MATERIALIZED"}


def test_a_cell_that_another_run_could_not_improve_is_done_and_fails_its_check(workspace, provider, suite):
    declare(workspace, suite, models=["local:one"])
    provider.script = lambda asked: Text("No.") if number_in(asked.prompt) == 1 else like_mock(asked)
    ran = launch(workspace, B3, "suite", "local:one")
    assert ran.success and [each.passed for each in ran.get_asset_check_evaluations()] == [False]
    assert latest(workspace, "scorecard/B3")["coverage"] == 0.875


def test_a_sample_is_an_observation_and_changes_no_partition(workspace, provider, suite):
    declare(workspace, suite, ["B1", "B3"], ["local:one"], knobs={"semgrep_ruleset": "builtin"})
    scanned = ["semgrep_scan", *cell_assets("B1")]
    vulnbench(*RUN, "B1", "--sample", 2)
    assert colours(workspace) == colours(workspace, "suite", scanned) == {None}
    assert sql("SELECT status, is_sample FROM leaderboard") == [("complete", True)] * 2

    vulnbench(*RUN, "B1")
    full = [latest(workspace, asset) for asset in (*B3, *scanned)]
    vulnbench(*RUN, "B1", "--sample", 3)
    provider.script = lambda asked: Status(400)
    vulnbench(*RUN, "--sample", 4, "--fresh", expect=1)
    assert [latest(workspace, asset) for asset in (*B3, *scanned)] == full
    assert colours(workspace) == colours(workspace, "suite", scanned) == {"MATERIALIZED"}
    with open_instance(workspace) as instance:
        seen = instance.fetch_observations(dg.AssetKey(["scorecard", "B3"]), limit=9).records
    assert [each.asset_observation.metadata["sample_status"].value for each in seen][1:] == ["complete"] * 2


def test_a_sample_that_the_workspace_declares_is_the_result_of_its_partition(workspace, suite):
    declare(workspace, suite, models=["mock"], knobs={"sample_files": 2})
    launch(workspace, B3, "suite", "mock")
    assert colours(workspace, "mock|suite") == {"MATERIALIZED"}


def test_figures_are_rounded_at_any_depth_and_small_ones_stay_visible():
    shown = rounded({"f1": 2 / 3, "intervals": {"f1": (1 / 3, 1.0)}, "cost_usd": 0.0001234, "tp": 7})
    assert shown == {"f1": 0.667, "intervals": {"f1": [0.333, 1.0]}, "cost_usd": 0.00012, "tp": 7}
