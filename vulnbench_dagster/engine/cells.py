"""Takes one cell through the steps, and stores what comes of it. The assets call these functions."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any

from vulnbench_dagster.core.errors import CellFailed, VulnbenchError
from vulnbench_dagster.core.evaluation import CallUse, Cell, Evaluation, now
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.scorecard import Result, Scorecard
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.detect import detect, session_for
from vulnbench_dagster.engine.detect_sides import detect_sides
from vulnbench_dagster.engine.prepare import prepare, repeats_of
from vulnbench_dagster.engine.records import blank, of_error
from vulnbench_dagster.engine.scan import scan
from vulnbench_dagster.engine.score import score
from vulnbench_dagster.engine.status import current_evaluation, last_attempt
from vulnbench_dagster.engine.until_ci import detect_until_ci
from vulnbench_dagster.engine.versions import inputs_of
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.store.loading import load_outcome, newest_evaluation
from vulnbench_dagster.store.saving import save_evaluation

logger = logging.getLogger(__name__)


def evaluate_cell(context: Context, cell: Cell) -> list[Evaluation]:
    """One evaluation for each repeat. One that fails is stored and returned like any other."""
    if (begun := context.head_start) and begun.cell == cell and (evaluations := begun.result()):
        return evaluations
    return [_evaluate(context, cell, repeat) for repeat in repeats_of(context, cell)]


def score_cell(context: Context, cell: Cell) -> list[Result]:
    """Scores the newest evaluation of each repeat."""
    variant = blank(context, cell, 1).variant
    stored = (
        newest_evaluation(context.workspace, cell.slot(variant, each)) for each in repeats_of(context, cell)
    )
    if not (evaluations := [each for each in stored if each]):
        raise CellFailed(f"{cell} has no findings to score. Materialize them first, with the same settings.")
    return [score(context, evaluation) for evaluation in evaluations]


def record_failure(context: Context, cell: Cell, reason: str, *, store: bool = True) -> Result:
    """A result for a cell whose steps gave none. On a full disk it is only returned."""
    evaluation = replace(blank(context, cell, 1), **of_error(CellFailed(reason)))
    with suppress(OSError, VulnbenchError):
        if store:
            save_evaluation(context.workspace, evaluation, Outcome())
            return score(context, evaluation)
    unstored = Scorecard(
        evaluation_id=evaluation.evaluation_id,
        status="failed",
        error=evaluation.error,
        family="",
        policy="",
        label_hash="",
        headline="f1",
        metrics={},
        scoring_hash="",
    )
    return Result(evaluation, unstored)


def _evaluate(context: Context, cell: Cell, repeat: int) -> Evaluation:
    draft = blank(context, cell, repeat)
    # Another run of the same cell waits here, and then finds the work done.
    with context.workspace.lock(draft.slot):
        session, outcome = None, Outcome()
        unmetered: dict[str, Any] = {}
        try:
            prepared = prepare(context, cell)
            scanned = scan(context, prepared.scan) if prepared.scan else None
            if current := current_evaluation(context, prepared, repeat):
                return current
            inputs = inputs_of(context, prepared)
            draft = replace(draft, inputs=inputs, inputs_hash=fingerprint(inputs))
            session = session_for(context, cell, repeat)
            if prepared.condition.is_unmetered:
                unmetered = dict.fromkeys(("input_tokens", "output_tokens", "cost_usd"))
            step = detect_until_ci if "until_ci" in prepared.scope.variant else detect
            step = detect_sides if prepared.scope.sides else step
            draft, outcome = step(context, prepared, scanned, session, draft)
        except Exception as error:
            if not isinstance(error, VulnbenchError):
                logger.debug("%s failed", cell, exc_info=True)
            draft = replace(draft, **of_error(error))
        evaluation = replace(draft, evaluated_at=now(), **_of_session(session) | unmetered)
        previous = last_attempt(context, draft.slot)
        if previous and _is_same(context, previous, evaluation, outcome):
            return previous
        used = {(call.unit, call.call_id) for call in session.calls} if session else set()
        calls = [CallUse(prepared.scope.view.reveal_unit(unit), call_id) for unit, call_id in sorted(used)]
        uses = [use for _, use in sorted(session.tool_uses.items())] if session else []
        tool_calls = [replace(use, unit=prepared.scope.view.reveal_unit(use.unit)) for use in uses]
        save_evaluation(context.workspace, evaluation, outcome, calls, tool_calls)
        return evaluation


def _of_session(session: Session | None) -> dict[str, Any]:
    if not session:
        return {}
    return session.usage() | {
        "model_identity": session.model.identity,
        "generation": session.model.generation,
    }


def _is_same(context: Context, previous: Evaluation, evaluation: Evaluation, outcome: Outcome) -> bool:
    """A cell that cannot be completed, such as one with a binary file, is not stored again at each run."""
    compared = ("inputs_hash", "status", "error", "n_calls", "input_tokens", "cost_usd")
    return (
        evaluation.status not in ("failed", "complete")
        and all(getattr(previous, name) == getattr(evaluation, name) for name in compared)
        and load_outcome(context.workspace, previous.evaluation_id) == outcome
    )
