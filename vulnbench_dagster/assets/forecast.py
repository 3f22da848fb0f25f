"""Says in a run's log and tags what it expects to cost."""

from collections.abc import Sequence

import dagster as dg

from vulnbench_dagster.assets.selection import cells_in_run
from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.estimate import Usage, estimate
from vulnbench_dagster.engine.plan import check_cell
from vulnbench_dagster.reports.figures import counted, dollars
from vulnbench_dagster.resources.launch import Launch

EXPECTED_COST = "vulnbench/expected_cost"


def say_expected_cost(context: dg.AssetExecutionContext, launch: Launch, *cells: Cell) -> None:
    """Once a run, for these cells or else those of its assets. A command has `--dry-run` for this."""
    if not launch.is_command:
        launch.context.opened.once(
            "forecast", lambda: _say(context, launch, cells or cells_in_run(context, launch))
        )


def _say(context: dg.AssetExecutionContext, launch: Launch, every: Sequence[Cell]) -> None:
    if not (cells := [cell for cell in every if _may_call(launch.context, cell)]):
        return
    try:
        found = estimate(launch.context, cells)
    except Exception as error:  # a condition that breaks here fails its own step, and no other
        cost, lines = "unknown", [f"The expected cost of this run is unknown: {error}"]
    else:
        cost = _cost(found.total, found.most)
        lines = [f"Expected cost of this run: {cost}{_calls(found.total)}. {_limit(launch.context)}"]
        lines += [
            " ".join([f"{each.cell}: {_cost(each.usage, each.most)}{_calls(each.usage)}.", *each.notes])
            for each in found.cells
        ]
    context.log.info("\n".join(lines))
    context.instance.add_run_tags(context.run.run_id, {EXPECTED_COST: cost})


def _may_call(context: Context, cell: Cell) -> bool:
    try:
        check_cell(context, cell)
        return bool(
            cell.model or context.judge_of(cell.target) or context.condition(cell.condition).is_unmetered
        )
    except VulnbenchError:
        return False


def _cost(least: Usage, most: Usage | None) -> str:
    ends = [least.cost_usd, (most or least).cost_usd]
    return "unknown" if None in ends else " to ".join(dict.fromkeys(map(dollars, ends)))


def _calls(usage: Usage) -> str:
    return "" if usage.calls is None else f", for {counted(usage.calls, 'new call')}"


def _limit(context: Context) -> str:
    limits = {"budget": context.settings.budget, "daily budget": context.settings.daily_budget}
    named = [f"the {name} of {dollars(limit)}" for name, limit in limits.items() if limit is not None]
    return f"It stops at {' or '.join(named)}." if named else "No budget limits it."
