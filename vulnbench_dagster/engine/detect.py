"""Runs a prepared cell's condition."""

import time
from dataclasses import replace
from typing import Any

from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.evaluation import Cell, Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import Prepared
from vulnbench_dagster.engine.records import of_outcome
from vulnbench_dagster.engine.renaming import concealed, revealed_outcome
from vulnbench_dagster.engine.scan import Scan
from vulnbench_dagster.llm.notes import notes_on
from vulnbench_dagster.llm.orders import Origin
from vulnbench_dagster.llm.session import Session


def session_for(context: Context, cell: Cell, repeat: int) -> Session | None:
    origin = Origin(target=cell.target, condition=cell.condition, repeat=repeat, run_id=context.run_id)
    return Session(context.model(cell.model), origin, context.progress) if cell.model else None


def detect(
    context: Context, prepared: Prepared, scanned: Scan | None, session: Session | None, draft: Evaluation
) -> tuple[Evaluation, Outcome]:
    """The draft with its result filled in, and the findings on the real target."""
    scope, started = prepared.scope, time.monotonic()
    bench = replace(prepared.bench(context), session=session)
    if scanned:
        _hand_over(scanned, bench)
    outcome = revealed_outcome(prepared.condition.detect(bench), scope.view)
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
        notes=(*bench.notes, *(notes_on(session) if session else ())),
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
