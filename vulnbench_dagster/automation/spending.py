"""Automation spends money only within a daily budget."""

from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.llm.budget import Budget
from vulnbench_dagster.llm.orders import Origin


def why_held(context: Context, cell: Cell) -> str | None:
    """Why the cell may not start now. None when it may."""
    budget = context.settings.daily_budget
    for spec in filter(None, [cell.model, context.judge_of(cell.target)]):
        price = context.model(spec).price.typical
        if price is None:
            return f"The price of {spec} is unknown. Give it in resources/prices.toml."
        if price and budget is None:
            return f"{spec} costs money. Set daily_budget in resources/automation.toml."
    if is_out_of_money(context, cell):
        return f"The daily budget of ${budget:g} has too little left for its next call. It goes on tomorrow."
    return None


def is_out_of_money(context: Context, cell: Cell) -> bool:
    """Whether the cell waits for tomorrow's budget."""
    if context.settings.daily_budget is None:
        return False
    budget = context.opened.once("daily budget", lambda: Budget(context.workspace, context.settings))
    callers = ((cell.model, cell.condition), (context.judge_of(cell.target), "judge"))
    return any(
        budget.is_spent_today(Origin(target=cell.target, condition=condition), spec)
        for spec, condition in callers
        if spec and context.model(spec).price.typical
    )
