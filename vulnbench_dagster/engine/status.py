"""The one place that says whether a cell is current, and which stored result stands for it.

The steps, the commands, the sensor, SQL and the report all ask here. Nothing here calls a model or scans.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace

from vulnbench_dagster.core.errors import BadInput, NotApplicable, VulnbenchError
from vulnbench_dagster.core.evaluation import Cell, CellState, Evaluation, State
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.scorecard import Result, Scorecard
from vulnbench_dagster.engine import upgrade
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.plan import check_cell
from vulnbench_dagster.engine.prepare import Prepared, prepare, repeats_of
from vulnbench_dagster.engine.scan import available_scan
from vulnbench_dagster.engine.versions import inputs_of, scoring_hash
from vulnbench_dagster.store.loading import newest_evaluation, newest_first, newest_scorecard
from vulnbench_dagster.store.standing import standing

_CHANGES = {
    "source": "The source changed.",
    "model": "The model changed under its name.",
    "condition": "The condition's prompts or code changed.",
    "files": "A file or a program that the condition uses changed.",
    "blinding": "Blinding changed.",
    "scan": "The scanner, its rules or what it is given changed.",
    "provider": "The model's settings or its provider's code changed.",
    "price": "The model's price changed.",
    "settings": "The kind of answer that the labels ask for changed.",
}


def states_of(context: Context, cells: Iterable[Cell]) -> list[CellState]:
    return [state_of(context, cell) for cell in cells]


def state_of(context: Context, cell: Cell) -> CellState:
    """Of several repeats, the first that is not current speaks for the cell."""
    found = CellState(**asdict(cell), state="current")
    try:
        prepared = None
        with suppress(NotApplicable):
            prepared = prepare(context, cell)
        found = replace(found, variant=prepared.variant if prepared else fingerprint({}))
        shown = standing(newest_first(context.workspace, cell.slot(found.variant, 1)))
        found = replace(found, evaluation_id=shown.evaluation_id if shown else None)
        for repeat in repeats_of(context, cell):
            state, reason, coverage = _state(context, prepared, cell.slot(found.variant, repeat))
            found = replace(found, state=state, reason=reason, coverage=coverage)
            if state != "current":
                check_cell(context, cell)
                break
    except VulnbenchError as error:
        return replace(
            found, state="blocked" if isinstance(error, BadInput) else "unavailable", reason=str(error)
        )
    return found


def current_results(context: Context, cell: Cell) -> list[Result] | None:
    """The result of each repeat, when the cell is current."""
    if (found := state_of(context, cell)).state != "current":
        return None
    stored = (last_attempt(context, cell.slot(found.variant, repeat)) for repeat in repeats_of(context, cell))
    return [
        Result(evaluation, scorecard)
        for evaluation in stored
        if evaluation and (scorecard := newest_scorecard(context.workspace, evaluation.evaluation_id))
    ]


def last_attempt(context: Context, slot: str) -> Evaluation | None:
    """The newest evaluation, whether it worked or not. None when it is too old for `--fresh`."""
    previous, since = newest_evaluation(context.workspace, slot), context.settings.fresh_since
    return None if previous and since and previous.evaluated_at < since else previous


def current_evaluation(context: Context, prepared: Prepared, repeat: int) -> Evaluation | None:
    """The stored one that running the cell again would only repeat."""
    previous = last_attempt(context, prepared.cell.slot(prepared.variant, repeat))
    if previous and (previous.status == "complete" or upgrade.is_kept_tool_run(context, prepared, previous)):
        return None if why_stale(context, prepared, previous) else previous
    return None


def current_scorecard(context: Context, evaluation: Evaluation) -> Scorecard | None:
    """The stored one that scoring again would only repeat."""
    previous = newest_scorecard(context.workspace, evaluation.evaluation_id)
    # An error of its own means that part of the scoring is missing, and is worth another try.
    if previous and previous.error == evaluation.error:
        # Without a result there is nothing to judge, so a judge that does not answer is no obstacle.
        wanted = scoring_hash(context, evaluation.target, judged=evaluation.has_result)
        return previous if previous.scoring_hash == wanted else None
    return None


def why_stale(context: Context, prepared: Prepared, evaluation: Evaluation) -> str | None:
    """What has changed since the evaluation was made."""
    if not evaluation.inputs:
        return None if upgrade.is_kept_tool_run(context, prepared, evaluation) else upgrade.EARLIER_RELEASE
    inputs = inputs_of(context, prepared)
    if changed := [why for name, why in _CHANGES.items() if inputs.get(name) != evaluation.inputs.get(name)]:
        return " ".join(changed)
    scanned = available_scan(context, prepared.scan) if prepared.scan else None
    is_rescanned = scanned and scanned.scanned_at and scanned.scanned_at > evaluation.evaluated_at
    return "Its scan was made again." if is_rescanned else None


def _state(context: Context, prepared: Prepared | None, slot: str) -> tuple[State, str, float]:
    if not (previous := last_attempt(context, slot)):
        if prepared and upgrade.ran_under_earlier_defaults(context, prepared):
            return "stale", upgrade.EARLIER_RELEASE, 0.0
        return "missing", "It has not run with these settings.", 0.0
    card = newest_scorecard(context.workspace, previous.evaluation_id)
    if not card:
        return "unfinished", "Its findings are not scored yet.", previous.coverage or 0.0
    if not prepared:
        return "current", "", 1.0
    if previous.status == "not_applicable":
        # With a prompt version, it was prepared as far as this before it turned out not to apply.
        return ("current", "", 1.0) if previous.prompt_version else ("missing", "It applies now.", 0.0)
    if previous.status == "failed":
        return "unfinished", f"failed: {previous.error}", 0.0
    for name in filter(None, [previous.model, context.judge_of(previous.target)]):
        context.opened.once(("reachable", name), context.model(name).check_reachable)
    change = why_stale(context, prepared, previous)
    if card.status != "complete":
        reason = " ".join(filter(None, [f"{card.status}: {card.error}", change]))
        return "unfinished", reason, 0.0 if change else previous.coverage or 0.0
    if not change and not current_scorecard(context, previous):
        is_relabelled = card.label_hash != prepared.scope.corpus.truth.hash
        what = "The labels" if is_relabelled else "The policy, the judge or the scoring code"
        change = f"{what} changed. The findings are only scored again."
    return ("stale", change, 0.0) if change else ("current", "", 1.0)
