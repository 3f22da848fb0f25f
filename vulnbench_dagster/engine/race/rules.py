"""Which cells can race."""

from collections.abc import Sequence
from typing import Any

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.errors import BadInput, NotApplicable
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.knobs import ReadKnobs, SampleKnobs
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import prepare
from vulnbench_dagster.engine.race.course import Course
from vulnbench_dagster.stats.metrics import NAMES


def can_race(condition: Condition[Any]) -> bool:
    """A model's calls must each belong to a file, or a larger sample would pay for them again."""
    by_file = issubclass(condition.knobs, ReadKnobs) and not condition.is_unmetered
    return condition.needs == "source" and (by_file or not condition.uses_model)


def course_for(context: Context, cells: Sequence[Cell]) -> Course:
    """Raises `BadInput` for cells or settings that cannot race."""
    if context.settings.until_ci or context.settings.repeats > 1 or context.settings.knobs.get("scan_out"):
        raise BadInput("A race takes no --until-ci, --repeats or --scan-out.")
    if len({(cell.condition, cell.model) for cell in cells}) < 2 or not any(cell.model for cell in cells):
        raise BadInput(
            "A race needs two or more detectors, one with a model. Name more models or conditions."
        )
    corpora = {}
    for cell in cells:
        if not can_race(context.condition(cell.condition)):
            raise BadInput(f"{cell.condition} cannot race: it does not examine source files one by one.")
        try:
            scope = prepare(context, cell).scope
        except NotApplicable as error:
            raise BadInput(f"{cell} cannot race. {error}") from None
        if scope.sides or not scope.corpus.placed:
            raise BadInput(f"A race cannot sample {cell.target}: it needs labels in the files of one source.")
        if len(scope.files) < len(scope.corpus.files):
            raise BadInput(f"A race chooses the files itself, so {cell} takes no --sample or max_files.")
        if cell.model:
            corpora[cell.target] = scope.corpus
    metric, *others = {context.family(target).headline for target in corpora}
    if others or metric not in NAMES:
        raise BadInput(f"A race ranks by one of {', '.join(NAMES)}, the same on all its targets.")
    return Course(corpora, metric, seed_of(context))


def seed_of(context: Context) -> int:
    return SampleKnobs.pick(context.settings.knobs).sample_seed
