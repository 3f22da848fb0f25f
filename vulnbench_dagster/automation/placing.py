"""Races a release against the present best, so that one that loses is spared the whole matrix."""

from vulnbench_dagster.automation.config import Automation
from vulnbench_dagster.automation.matrix import declared_cells
from vulnbench_dagster.automation.models import add_model
from vulnbench_dagster.automation.releases import set_stage
from vulnbench_dagster.automation.webhook import announce
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.race import Race
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.race.rules import can_race
from vulnbench_dagster.engine.status import current_results


def race_of(context: Context, config: Automation, spec: str) -> list[Cell]:
    """The present best, then the release's cells. Empty when there is no best, or the model is declared."""
    if not config.race_target or spec in declared_models(context.workspace):
        return []

    def able(*models: str) -> list[Cell]:
        cells = declared_cells(context, [config.race_target or ""], models)
        known = [cell for cell in cells if cell.condition in context.conditions]
        return [cell for cell in known if can_race(context.condition(cell.condition))]

    scores = {
        cell: score
        for cell in able()
        for result in current_results(context, cell) or ()
        if (score := result.scorecard.metrics.get(result.scorecard.headline)) is not None
        and not (result.evaluation.is_mock or result.evaluation.is_sample)
    }
    own = able(spec)
    return [max(scores, key=scores.__getitem__), *own] if scores and own else []


def admit(workspace: Workspace, spec: str) -> None:
    """It joins the declared models, and so gets the whole matrix."""
    add_model(workspace, spec)
    set_stage(workspace, spec, "matrix")


def place(workspace: Workspace, spec: str, race: Race) -> list[str]:
    """Moves the release on, unless the race stopped undecided. Returns the lines to log."""
    if race.stopped:
        return []
    if any(each.model == spec for each in race.best):
        admit(workspace, spec)
        return [f"{spec} is among the best, and gets the whole matrix."]
    set_stage(workspace, spec, "beaten", race.verdict)
    return announce(workspace, spec, "beaten", [race.verdict])
