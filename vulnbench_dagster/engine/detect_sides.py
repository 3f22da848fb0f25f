"""Runs a condition on a target of pairs: on one side at a time, as if that were the whole target."""

import time
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from vulnbench_dagster.core.errors import CellFailed, ModelUnavailable, NotApplicable, VulnbenchError
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Outcome, Unit, UnitError
from vulnbench_dagster.core.knobs import ReadKnobs
from vulnbench_dagster.core.pairs import Side
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.detect import detect
from vulnbench_dagster.engine.prepare import Prepared
from vulnbench_dagster.engine.records import of_outcome
from vulnbench_dagster.engine.scan import Scan
from vulnbench_dagster.engine.scope import is_near_only
from vulnbench_dagster.engine.sides import placed, placed_units, report_on, side_cell, summed_notes
from vulnbench_dagster.llm.orders import Order
from vulnbench_dagster.llm.session import Ask, Deferred, Session

Ended = tuple[Evaluation, Outcome] | VulnbenchError


def detect_sides(
    context: Context, prepared: Prepared, scanned: Scan | None, session: Session | None, draft: Evaluation
) -> tuple[Evaluation, Outcome]:
    started, ended = time.monotonic(), dict[Side, Ended]()
    by_repository = defaultdict(list)
    # By content, so that not even the order tells a tool which side it has.
    for side in sorted(prepared.scope.sides, key=lambda side: (side.pair, side.digest)):
        by_repository[side.repository].append(side)

    def examine(repository: str, ask: Ask | None = None) -> None:
        """In turn, so that a file which several sides share is in the journal when the second asks."""
        waiting: list[Order] = []
        for side in by_repository[repository]:
            try:
                if side not in ended:
                    ended[side] = _detect(context, prepared, side, scanned, session, draft, ask)
            except Deferred as deferred:  # all sides share a batch, as each one may take a day
                waiting += deferred.orders
        if waiting:
            raise Deferred(*waiting)

    if session and isinstance(prepared.knobs, ReadKnobs):
        for error in session.map(list(by_repository), examine).values():
            if isinstance(error, UnitError):
                raise CellFailed(error.reason)
    else:
        for repository in by_repository:
            examine(repository)
    evaluation, outcome = _joined(prepared, [(side, ended[side]) for side in prepared.scope.sides], draft)
    notes = (_extent(prepared), *(scanned.report.notes if scanned else ()), *evaluation.notes)
    seconds = time.monotonic() - started + (scanned.seconds if scanned else 0)
    trace = evaluation.trace | ({"side_scans": scanned.parts} if scanned else {})
    return replace(evaluation, notes=notes, seconds=seconds, trace=trace), outcome


def _detect(
    context: Context,
    whole: Prepared,
    side: Side,
    scanned: Scan | None,
    session: Session | None,
    draft: Evaluation,
    ask: Ask | None,
) -> Ended:
    prepared = side_cell(context, whole, side)
    own = session and Session(session.model, session.origin, within=ask)
    try:
        prepared.condition.check(prepared.bench(context))
        scan = scanned and replace(scanned, report=report_on(side, scanned.report))
        return detect(context, prepared, scan, own, replace(draft, scope=None))
    except ModelUnavailable:
        raise
    except (CellFailed, NotApplicable) as error:
        return error
    finally:
        if session and own:
            session.adopt(own, lambda unit: side.prefix + prepared.scope.view.reveal_unit(unit))


def _joined(
    prepared: Prepared, sides: list[tuple[Side, Ended]], draft: Evaluation
) -> tuple[Evaluation, Outcome]:
    errors = [(side, result) for side, result in sides if isinstance(result, VulnbenchError)]
    if len(errors) == len(sides):
        raise next((error for _, error in errors if isinstance(error, CellFailed)), errors[0][1])
    outcome, notes, unscored = Outcome(), [], set()
    counts, trace = Counter[str](), dict[str, Any]()
    for side, result in sides:
        if isinstance(result, NotApplicable):
            notes.append(f"It does not apply, so the bug counts as missed: {result}")
        elif isinstance(result, VulnbenchError):
            outcome.units += [Unit(side.prefix + path, "failed", str(result)) for path in side.near]
        else:
            evaluation, found = result
            outcome.findings += placed(side, found.findings)
            outcome.units += placed_units(side, found.units)
            notes += evaluation.notes
            counts.update({name: value for name, value in evaluation.trace.items() if type(value) is int})
            trace |= evaluation.trace
            draft = replace(
                draft, tool_versions=evaluation.tool_versions, ruleset_hash=evaluation.ruleset_hash
            )
            if evaluation.scope is not None:
                unscored |= {side.prefix + path for path in set(side.near).difference(evaluation.scope)}
    trace["unfinished"] = [unit.unit for unit in outcome.units if unit.status != "ok"]
    # With its scope, a result is not scored on pairs that the target gains later.
    scope = tuple(path for path in prepared.scope.files if path not in unscored)
    filled = replace(draft, scope=scope, notes=tuple(summed_notes(notes)), trace={**trace, **counts})
    return replace(filled, **of_outcome(outcome)), outcome


def _extent(prepared: Prepared) -> str:
    if is_near_only(prepared.knobs):
        return (
            "On each side it read the changed files and a few beside them. The knob whole_tree gives it all."
        )
    return "On each side it was given the whole tree."
