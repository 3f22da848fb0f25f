"""How a cell's results reach the UI. Only a finished run of the whole cell turns its partition green."""

from collections.abc import Sequence

import dagster as dg

from vulnbench_dagster.assets.forecast import say_expected_cost
from vulnbench_dagster.assets.keys import CORPUS, GROUND_TRUTH, scorecard_key
from vulnbench_dagster.assets.metadata import of_sample, result_metadata
from vulnbench_dagster.core.evaluation import Cell, Evaluation
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.engine.cells import evaluate_cell, score_cell
from vulnbench_dagster.engine.endings import is_trial, why_cut_short
from vulnbench_dagster.engine.plan import check_cell
from vulnbench_dagster.resources.launch import Launch
from vulnbench_dagster.resources.pools import provider_slot


def evaluated(context: dg.AssetExecutionContext, launch: Launch, cell: Cell) -> list[Evaluation]:
    check_cell(launch.context, cell)
    say_expected_cost(context, launch)
    with provider_slot(context, launch, cell.model):
        launch.give_back(evaluations := evaluate_cell(launch.context, cell))
    return evaluations


def scored(context: dg.AssetExecutionContext, launch: Launch, cell: Cell) -> list[Result]:
    say_expected_cost(context, launch)
    with provider_slot(context, launch, launch.context.judge_of(cell.target)):
        launch.give_back(results := score_cell(launch.context, cell))
    return results


def is_final(launch: Launch, results: Sequence[Result]) -> bool:
    return not any(
        is_trial(launch.context, each.evaluation) or why_cut_short(launch.context, each) for each in results
    )


def observe(context: dg.AssetExecutionContext, launch: Launch, results: Sequence[Result]) -> None:
    """Shows results that are not final, as observations. Fails the step for one that was cut short."""
    is_sample = any(is_trial(launch.context, each.evaluation) for each in results)
    causes = [(each, cause) for each in results if (cause := why_cut_short(launch.context, each))]
    shown, cause = causes[0] if causes else (results[0], None)
    key, metadata = scorecard_key(shown.evaluation.condition), result_metadata(shown)
    metadata = of_sample(metadata) if is_sample else metadata
    description = " ".join(filter(None, ["A sample." * is_sample, cause]))
    context.log_event(dg.AssetObservation(key, description, metadata, context.partition_key))
    if cause and is_sample and has_green_partition(context):
        context.log.warning(f"The sample of {shown.evaluation.cell} did not finish. {cause}")
    elif cause:
        raise dg.Failure(cause, metadata, allow_retries=False)


def has_green_partition(context: dg.AssetExecutionContext) -> bool:
    """A failed run turns red all that it planned and did not make, so a sample may not fail such a run."""
    return any(
        context.partition_key in context.instance.get_materialized_partitions(key)
        for key in context.job_def.asset_layer.selected_asset_keys
        if key not in (CORPUS, GROUND_TRUTH)
    )
