"""Whether a result finishes its cell: it may have been cut short, or be of a sample alone."""

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import PreparedScan, prepare_scan
from vulnbench_dagster.engine.records import blank
from vulnbench_dagster.engine.scope import NARROWING_KNOBS
from vulnbench_dagster.store.loading import load_units


def why_stopped(context: Context, evaluation: Evaluation) -> str | None:
    """The cause, when work is left that another run could do. A refusal, say, is the model's answer."""
    if evaluation.status == "failed":
        return evaluation.error
    # A declared tool that ran to its end has nothing to go on with, whatever it says of some file.
    if evaluation.status != "incomplete" or "tool_run" in evaluation.trace:
        return None
    units = load_units(context.workspace, evaluation.evaluation_id)
    if not (failed := [unit for unit in units if unit.status == "failed"]):
        return None
    return (
        f"It stopped at {evaluation.coverage or 0:.0%} coverage: {len(failed)} of {len(units)} units failed. "
        f"{failed[0].unit}: {failed[0].reason}"
    )


def why_cut_short(context: Context, result: Result) -> str | None:
    """The same, for the detection or for its scoring."""
    evaluation, scorecard = result.evaluation, result.scorecard
    is_own_error = scorecard.status in ("failed", "incomplete") and scorecard.error != evaluation.error
    return why_stopped(context, evaluation) or (scorecard.error if is_own_error else None)


def is_trial(context: Context, evaluation: Evaluation) -> bool:
    """Whether this launch asked for a sample. One that the workspace declares is its cell's result."""
    is_partial = evaluation.is_sample or "until_ci" in evaluation.variant_json
    return is_partial and evaluation.variant != blank(_whole(context), evaluation.cell, 1).variant


def is_trial_scan(context: Context, prepared: PreparedScan) -> bool:
    scope = prepared.scope
    return scope.is_sample and (
        scope.files != prepare_scan(_whole(context), scope.corpus.target.name, prepared.scanner).scope.files
    )


def _whole(context: Context) -> Context:
    knobs = {name: value for name, value in context.settings.knobs.items() if name not in NARROWING_KNOBS}
    return context.with_settings(knobs=knobs, until_ci=None)
