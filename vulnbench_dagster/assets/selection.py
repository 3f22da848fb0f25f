"""What a launch picked. One that sweeps up the whole graph does only what the workspace declares."""

from collections.abc import Collection

import dagster as dg

from vulnbench_dagster.assets.keys import (
    DATASET,
    FILL_TARGET,
    MODEL_JOB,
    TARGET_JOB,
    findings_key,
    scorecard_key,
)
from vulnbench_dagster.automation.matrix import declared_cells
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.partitions import cell_of
from vulnbench_dagster.resources.launch import Launch


def cells_in_run(context: dg.AssetExecutionContext, launch: Launch) -> list[Cell]:
    """Those whose findings or scorecard this run makes."""
    names = _conditions_in(launch.context, context.job_def.asset_layer.selected_asset_keys)
    cells = [cell_of(context.partition_key, name) for name in names]
    return [cell for cell in cells if not _is_sweep(context, launch) or cell in _declared(launch.context)]


def left_out(context: dg.AssetExecutionContext, launch: Launch, *served: Cell) -> str | None:
    """Why the step does nothing, which is also logged. `served` are the cells that it works for."""
    if not _is_sweep(context, launch) or not _declared(launch.context).isdisjoint(served):
        return None
    reason = (
        "Left out: a launch of everything runs only the targets, models and conditions that partitions/ "
        f"declares. To run {context.asset_key.to_user_string()}, select it and choose Materialize."
    )
    context.log.info(reason)
    return reason


def _is_sweep(context: dg.AssetExecutionContext, launch: Launch) -> bool:
    """Dagster does not say which button was pressed, so this goes by what nobody would pick by name."""
    if launch.is_command or context.job_name in (TARGET_JOB, MODEL_JOB):
        return False
    picked = launch.context.opened.once("picked", lambda: _picked(context))
    if {key.path[0] == DATASET for key in picked} == {True, False}:
        return True
    known = launch.context.conditions
    offered = {name for name, each in known.items() if each.uses_model != (context.job_name == FILL_TARGET)}
    disabled = offered.difference(launch.context.declared.enabled)
    return (disabled if len(disabled) > 1 else offered) <= set(_conditions_in(launch.context, picked))


def _picked(context: dg.AssetExecutionContext) -> Collection[dg.AssetKey]:
    """A run of a backfill holds only a part of what the backfill was asked for."""
    name = context.run.tags.get("dagster/backfill")
    backfill = context.instance.get_backfill(name) if name else None
    return (backfill and backfill.asset_selection) or context.job_def.asset_layer.selected_asset_keys


def _conditions_in(context: Context, keys: Collection[dg.AssetKey]) -> list[str]:
    return [name for name in context.conditions if findings_key(name) in keys or scorecard_key(name) in keys]


def _declared(context: Context) -> set[Cell]:
    return context.opened.once("declared cells", lambda: set(declared_cells(context)))
