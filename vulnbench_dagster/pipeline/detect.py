"""Runs a cell's condition and stores the evaluation."""

import logging
import time
from dataclasses import replace
from functools import partial
from typing import Any

from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import CellFailed, VulnbenchError
from vulnbench_dagster.core.evaluation import CallUse, Cell, Evaluation, now
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.llm.model import Origin
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.pipeline.evaluations import blank, of_error, of_outcome
from vulnbench_dagster.pipeline.growing import grow
from vulnbench_dagster.pipeline.job import Job, repeats_of
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.renaming import concealed, revealed_outcome
from vulnbench_dagster.pipeline.scan import Scan, available_scan, scan
from vulnbench_dagster.store.loading import load_outcome, newest_evaluation
from vulnbench_dagster.store.saving import save_evaluation

logger = logging.getLogger(__name__)


def detect(launch: Launch, cell: Cell) -> list[Evaluation]:
    """One evaluation for each repeat. One that fails is stored and returned like any other."""
    launch.evaluations[cell] = [evaluate(launch, cell, repeat) for repeat in repeats_of(launch, cell)]
    return launch.evaluations[cell]


def evaluate(launch: Launch, cell: Cell, repeat: int = 1) -> Evaluation:
    draft = blank(launch, cell, repeat)
    # Another run of the same cell waits here, and then finds the work done.
    with launch.workspace.lock(draft.slot):
        previous = reusable_evaluation(launch, draft.slot)
        session, outcome = None, Outcome()
        unmetered: dict[str, Any] = {}
        try:
            job = Job.of(launch, cell)
            scanned = scan(launch, cell.target, job.condition.scanner()) if job.condition.scanner else None
            draft = replace(draft, inputs_hash=job.inputs_hash())
            if previous and is_current(previous, draft.inputs_hash, scanned):
                return previous
            session = session_for(launch, cell, repeat)
            if job.condition.is_unmetered:
                unmetered = dict.fromkeys(("input_tokens", "output_tokens", "cost_usd"))
            attempt = partial(_run, session)
            if "until_ci" in job.scope.variant:
                draft, outcome = grow(job, draft, scanned, attempt)
            else:
                draft, outcome = attempt(job, draft, scanned)
        except Exception as error:
            if not isinstance(error, VulnbenchError):
                logger.debug("%s failed", cell, exc_info=True)
            draft = replace(draft, **of_error(error))
        evaluation = replace(draft, evaluated_at=now(), **_of_session(session) | unmetered)
        if previous and _is_same(launch, previous, evaluation, outcome):
            return previous
        used = {(call.unit, call.call_id) for call in session.calls} if session else set()
        calls = [CallUse(job.scope.view.reveal_unit(unit), call_id) for unit, call_id in sorted(used)]
        save_evaluation(launch.workspace, evaluation, outcome, calls)
        return evaluation


def reusable_evaluation(launch: Launch, slot: str) -> Evaluation | None:
    previous, since = newest_evaluation(launch.workspace, slot), launch.settings.fresh_since
    return None if previous and since and previous.evaluated_at < since else previous


def current_evaluation(job: Job, repeat: int) -> Evaluation | None:
    """The stored one that `evaluate` would return. Makes no call and runs no scan."""
    launch, scanner = job.launch, job.condition.scanner
    if not (previous := reusable_evaluation(launch, job.cell.slot(job.variant, repeat))):
        return None
    scanned = available_scan(launch, job.cell.target, scanner()) if scanner else None
    return previous if (scanned or not scanner) and is_current(previous, job.inputs_hash(), scanned) else None


def session_for(launch: Launch, cell: Cell, repeat: int) -> Session | None:
    origin = Origin(target=cell.target, condition=cell.condition, repeat=repeat, run_id=launch.run_id)
    return Session(launch.model(cell.model), origin, launch.progress) if cell.model else None


def is_current(previous: Evaluation, inputs_hash: str | None, scanned: Scan | None = None) -> bool:
    is_rescanned = scanned and scanned.scanned_at and scanned.scanned_at > previous.evaluated_at
    return previous.status == "complete" and previous.inputs_hash == inputs_hash and not is_rescanned


def _run(
    session: Session | None, job: Job, draft: Evaluation, scanned: Scan | None
) -> tuple[Evaluation, Outcome]:
    scope, started = job.scope, time.monotonic()
    bench = replace(job.bench(), session=session)
    if scanned:
        _hand_over(scanned, bench)
    outcome = revealed_outcome(job.condition.detect(bench), scope.view)
    if not outcome.units:
        raise CellFailed("Nothing was examined.")
    if (
        scanned
        and scanned.report.is_sample
        and (cases := scope.corpus.cases_at(scanned.report.scanned or ()))
    ):
        draft = replace(draft, is_sample=True, scope=cases)
    left_out = set(map(scope.view.reveal_unit, bench.left_out))
    evaluation = replace(
        draft,
        scope=tuple(path for path in scope.files if path not in left_out) if left_out else draft.scope,
        seconds=time.monotonic() - started + (scanned.seconds if scanned else 0),
        notes=tuple(bench.notes),
        trace=bench.trace,
        tool_versions=draft.tool_versions | bench.tool_versions,
        ruleset_hash=bench.ruleset_hash,
        **of_outcome(outcome),
    )
    return evaluation, outcome


def _hand_over(scanned: Scan, bench: Workbench[Any]) -> None:
    bench.report = concealed(scanned.report, bench.view)
    bench.notes += scanned.report.notes
    if scanned.report.suppressed:
        bench.notes.append(
            f"{scanned.report.suppressed} result(s) that the tool marks as suppressed are left out."
        )
    bench.tool_versions |= scanned.setup.tool_versions
    bench.ruleset_hash = scanned.setup.ruleset_hash
    bench.trace |= {"scan": scanned.key, "raw_output": scanned.raw_output}


def _of_session(session: Session | None) -> dict[str, Any]:
    if not session:
        return {}
    return session.usage() | {
        "model_identity": session.model.identity,
        "generation": session.model.generation,
    }


def _is_same(launch: Launch, previous: Evaluation, evaluation: Evaluation, outcome: Outcome) -> bool:
    """A cell that cannot be completed, such as one with a binary file, is not stored again at each run."""
    compared = ("inputs_hash", "status", "error", "n_calls", "input_tokens", "cost_usd")
    return (
        evaluation.status != "failed"
        and all(getattr(previous, name) == getattr(evaluation, name) for name in compared)
        and load_outcome(launch.workspace, previous.evaluation_id) == outcome
    )
