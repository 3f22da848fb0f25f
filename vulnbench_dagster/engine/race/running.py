"""Runs the cells of a race round by round, and stores each at the size at which it left."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np

from vulnbench_dagster.core.errors import CellFailed, NotApplicable
from vulnbench_dagster.core.evaluation import Cell, Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.race import Ending, Placing, Race
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.engine.cells import evaluate_cell
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.detect import detect, session_for
from vulnbench_dagster.engine.prepare import prepare
from vulnbench_dagster.engine.race.course import Course, Round, Sizes
from vulnbench_dagster.engine.race.rules import course_for, seed_of
from vulnbench_dagster.engine.records import blank
from vulnbench_dagster.engine.scan import scan
from vulnbench_dagster.engine.score import score, task_of
from vulnbench_dagster.engine.status import current_evaluation
from vulnbench_dagster.llm.session import total
from vulnbench_dagster.stats.metrics import Array
from vulnbench_dagster.store.loading import load_outcome

_MOST_FAILED = 0.1
Turn = Callable[[str | None], AbstractContextManager[object]]
"""Held while a model is called."""


def race(context: Context, cells: Sequence[Cell], turn: Turn = lambda model: nullcontext()) -> Race:
    """A condition and a model are one entrant, on all the targets together."""
    course, by_detector = course_for(context, cells), defaultdict(list)
    for cell in cells:
        by_detector[cell.condition, cell.model].append(cell)
    entrants = [_Entrant(context, course, own, turn) for own in by_detector.values()]
    files, left, stopped = sum(course.whole.values()), list(range(len(entrants))), None
    try:
        for ended in course.rounds(len(entrants), lambda number, sizes: entrants[number].examine(sizes)):
            for number in ended.scores:
                entrants[number].last, entrants[number].estimate = ended, ended.scores[number]
            left, size = ended.left, sum(ended.sizes.values())
            context.progress.say(
                f"After {size:,} of {files:,} files, {len(left)} of {len(entrants)} are left."
            )
    except CellFailed as error:
        stopped = str(error).rstrip(".") + "."
    ending: Ending = "undecided" if stopped else "winner" if len(left) == 1 else "tied"
    stored = [each.store() for each in entrants]
    placings = [
        each.placing(ending if number in left else "dropped", stored[number])
        for number, each in enumerate(entrants)
    ]
    placings.sort(key=lambda each: (each.outcome == "dropped", -(each.estimate or 0)))
    return Race(course.metric, files, placings, [each for own in stored for each in own], stopped)


@dataclass
class _Entrant:
    context: Context
    course: Course
    cells: list[Cell]
    turn: Turn
    last: Round | None = None
    estimate: float | None = None
    _whole: dict[Cell, Array | None] = field(default_factory=dict)
    """The counts of a cell that needs no sample: it has no model, or its whole result is stored."""

    def examine(self, sizes: Sizes) -> Array:
        """Raises `CellFailed` when too much is missing to go on."""
        parts = []
        for cell in self.cells:
            try:
                whole = self._of_whole(cell)
                parts.append(self._of_sample(cell, sizes) if whole is None else whole)
            except (CellFailed, NotApplicable) as error:
                raise CellFailed(f"{cell}: {error}") from None
        return np.asarray(np.sum(parts, axis=0))

    def store(self) -> list[Result]:
        """As `--sample` would, from the journal. A larger sample or a full run reuses these calls too."""
        if not self.last:
            return []
        results = []
        for cell in self.cells:
            context = self._sampling(cell, self.last.sizes) if self._whole[cell] is None else self.context
            with self.turn(cell.model):
                results += [score(context, each) for each in evaluate_cell(context, cell)]
        return results

    def placing(self, outcome: Ending, results: Sequence[Result]) -> Placing:
        made = [each.evaluation for each in results]
        whole = [self.course.whole[each.target] for each in made]
        sizes = [len(each.scope) if each.scope else size for each, size in zip(made, whole, strict=True)]
        grown = list(zip(made, np.divide(whole, sizes).tolist(), strict=True))
        return Placing(
            condition=self.cells[0].condition,
            model=self.cells[0].model,
            outcome=outcome,
            estimate=self.estimate,
            files=sum(sizes),
            n_calls=sum(each.n_calls for each in made),
            cost_usd=total(each.cost_usd for each in made),
            calls_if_finished=round(sum(each.n_calls * times for each, times in grown)),
            cost_if_finished=total(each.cost_usd and each.cost_usd * times for each, times in grown),
        )

    def _sampling(self, cell: Cell, sizes: Sizes) -> Context:
        sample = {
            "sample_files": sizes[cell.target],
            "sample_seed": seed_of(self.context),
            "sample_evenly": True,
        }
        return self.context.with_settings(knobs=self.context.settings.knobs | sample)

    def _of_whole(self, cell: Cell) -> Array | None:
        if cell not in self._whole:
            context = self.context
            made = (
                current_evaluation(context, prepare(context, cell), 1)
                if cell.model
                else evaluate_cell(context, cell)[0]
            )
            if made and not made.has_result:
                raise CellFailed(made.error)
            outcome = made and load_outcome(context.workspace, made.evaluation_id)
            self._whole[cell] = self._counts(made, outcome) if made and outcome else None
        return self._whole[cell]

    def _of_sample(self, cell: Cell, sizes: Sizes) -> Array:
        context = self._sampling(cell, sizes)
        prepared = prepare(context, cell)
        scanned = scan(context, prepared.scan) if prepared.scan else None
        with self.turn(cell.model):
            ended = detect(context, prepared, scanned, session_for(context, cell, 1), blank(context, cell, 1))
        return self._counts(*ended)

    def _counts(self, evaluation: Evaluation, outcome: Outcome) -> Array:
        failed = [each for each in outcome.units if each.status == "failed"]
        if len(failed) > _MOST_FAILED * len(outcome.units):
            raise CellFailed(f"{len(failed)} of {len(outcome.units)} units failed: {failed[0].reason}")
        task = task_of(self.context, evaluation, outcome.findings)
        matches = self.context.family(evaluation.target).score(task).matches
        return self.course.counts(
            evaluation.target, matches, outcome.findings, (each.unit for each in failed)
        )
