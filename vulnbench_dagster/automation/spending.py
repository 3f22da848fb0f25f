"""Automation spends money only within a daily budget."""

from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.llm.budget import Ledger, today


def why_held(context: Context, cell: Cell) -> str | None:
    """Why the cell may not start now. None when it may."""
    budget = context.settings.daily_budget
    for spec in filter(None, [cell.model, context.judge_of(cell.target)]):
        price = context.model(spec).price.typical
        if price is None:
            return f"The price of {spec} is unknown. Give it in resources/prices.toml."
        if price and budget is None:
            return f"{spec} costs money. Set daily_budget in resources/automation.toml."
        if price and budget is not None and Ledger(context.workspace, today()).has_reached(budget):
            return f"The daily budget of ${budget:g} is spent. It goes on tomorrow."
    return None
