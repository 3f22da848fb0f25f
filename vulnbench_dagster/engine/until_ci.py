"""`--until-ci`: grows a model cell's nested sample until its score is known well enough."""

from dataclasses import replace

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.detect import detect
from vulnbench_dagster.engine.prepare import Prepared
from vulnbench_dagster.engine.scan import Scan
from vulnbench_dagster.engine.scope import scope_of
from vulnbench_dagster.engine.score import scorecard_intervals, task_of
from vulnbench_dagster.importers.base import WHOLE_RUN
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.stats.intervals import Estimate
from vulnbench_dagster.stats.stopping import FIRST_SIZE, next_size


def detect_until_ci(
    context: Context, prepared: Prepared, scanned: Scan | None, session: Session | None, draft: Evaluation
) -> tuple[Evaluation, Outcome]:
    """Only the last sample is kept. Each holds the one before, whose calls come from the journal."""
    wanted, available = prepared.scope.variant["until_ci"], len(prepared.scope.files)
    size = min(FIRST_SIZE, available)
    while True:
        knobs = prepared.knobs.model_copy(update={"sample_files": size})
        scope = scope_of(context, prepared.cell.target, "source", knobs, for_model=True)
        evaluation, outcome = detect(
            context,
            replace(prepared, knobs=knobs, scope=scope),
            scanned and _narrowed(scanned, scope.files),
            session,
            replace(draft, is_sample=scope.is_sample, scope=scope.files if scope.is_sample else None),
        )
        margin = _margin(context, evaluation, outcome)
        reached = "is undefined" if margin is None else f"is known to ±{margin:.3f}"
        progress = f"After {size} of {available} files the score {reached}; --until-ci asked for ±{wanted:g}."
        if (larger := next_size(size, margin, wanted, available)) is None:
            return replace(evaluation, notes=(*evaluation.notes, progress)), outcome
        context.progress.say(f"{prepared.cell}: {progress}")
        size = larger


def _narrowed(scanned: Scan, files: tuple[str, ...]) -> Scan:
    report, kept = scanned.report, {*files, WHOLE_RUN}
    report = replace(
        report,
        findings=[finding for finding in report.findings if finding.file in kept],
        problems=[problem for problem in report.problems if problem.unit in kept],
        scanned=report.scanned and tuple(path for path in report.scanned if path in kept),
    )
    return replace(scanned, report=report)


def _margin(context: Context, evaluation: Evaluation, outcome: Outcome) -> float | None:
    family = context.family(evaluation.target)
    task = task_of(context, evaluation, outcome.findings)
    scored = family.score(task)
    ends = scorecard_intervals(context, evaluation, task, scored).get(family.headline)
    return Estimate(scored.metrics[family.headline], *ends).margin if ends else None
