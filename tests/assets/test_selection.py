"""What a launch runs, and what it says first."""

import pytest

from tests.support.commands import sql
from tests.support.launches import cell_assets, colour, launch
from tests.support.matrix import declare, price
from tests.support.money import foresee_exactly
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.resources.instance import open_instance


def with_models(workspace):
    return [name for name, each in conditions(workspace).items() if each.uses_model]


def test_a_launch_of_every_condition_runs_the_declared_cells_alone(workspace, provider, suite):
    declare(workspace, suite, models=["local:one"])
    everything = cell_assets(*with_models(workspace))
    for target, model in (("suite", "local:one"), ("suite", "local:two"), ("demo", "local:one")):
        assert launch(workspace, everything, target, model).success
    assert sql("SELECT target, model, condition FROM evaluations") == [("suite", "local:one", "B3")]
    assert len(provider.asked) == suite.size
    assert colour(workspace, "findings/A8", "local:one|suite") is None

    assert launch(workspace, cell_assets("A8", "A7"), "suite", "local:two").success
    assert len(provider.asked) == 3 * suite.size


def test_a_launch_of_the_scrapers_among_other_assets_fetches_nothing(workspace, suite, no_contact):
    declare(workspace, suite)
    assets = ["dataset/scraped", "dataset/curated", "dataset/sources", "corpus", "ground_truth", "proofs"]
    assets += ["rescored", "imported/findings", "semgrep_scan", "slither_scan", *cell_assets("B1", "B4")]
    ran = launch(workspace, assets, "suite")
    made = {event.asset_key.to_user_string() for event in ran.get_asset_materialization_events()}
    assert (ran.success, made) == (True, {"corpus", "ground_truth"})


@pytest.mark.parametrize(("is_priced", "cost"), [(True, "$0.16"), (False, "unknown")])
def test_a_launch_says_its_expected_cost_before_its_first_call(
    workspace, provider, suite, monkeypatch, is_priced, cost
):
    foresee_exactly(monkeypatch)
    declare(workspace, suite, models=["api:openai:one"])
    if is_priced:
        price(workspace, "api:openai:one")
    at_first_call, answer = [], provider.script
    with open_instance(workspace) as instance:

        def script(asked):
            if not at_first_call:
                [run] = instance.get_runs()
                at_first_call.append(
                    (run.tags, [each.user_message for each in instance.all_logs(run.run_id)])
                )
            return answer(asked)

        provider.script = script
        assert launch(workspace, cell_assets("B3", "A8"), "suite", "api:openai:one").success
    tags, lines = at_first_call[0]
    assert tags["vulnbench/expected_cost"] == cost
    assert [
        line for line in lines if line.startswith(f"Expected cost of this run: {cost}, for 16 new calls.")
    ]
    assert len(provider.asked) == 16
