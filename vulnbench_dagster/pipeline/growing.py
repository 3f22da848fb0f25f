"""`--until-ci`: grows a model cell's nested sample until its score is known well enough."""

from collections.abc import Callable
from dataclasses import replace

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.importers.base import WHOLE_RUN
from vulnbench_dagster.pipeline.job import Job
from vulnbench_dagster.pipeline.scan import Scan
from vulnbench_dagster.pipeline.scope import scope_of
from vulnbench_dagster.pipeline.score import family_of, scorecard_intervals, task_of
from vulnbench_dagster.stats.intervals import Estimate
from vulnbench_dagster.stats.stopping import FIRST_SIZE, next_size

Attempt = Callable[[Job, Evaluation, Scan | None], tuple[Evaluation, Outcome]]


def grow(job: Job, draft: Evaluation, scanned: Scan | None, attempt: Attempt) -> tuple[Evaluation, Outcome]:
    """Only the last sample is kept. Each holds the one before, whose calls come from the journal."""
    launch, wanted, available = job.launch, job.scope.variant["until_ci"], len(job.scope.files)
    size = min(FIRST_SIZE, available)
    while True:
        knobs = job.knobs.model_copy(update={"sample_files": size})
        scope = scope_of(launch, job.cell.target, "source", knobs, for_model=True)
        evaluation, outcome = attempt(
            replace(job, knobs=knobs, scope=scope),
            replace(draft, is_sample=scope.is_sample, scope=scope.files if scope.is_sample else None),
            scanned and _narrowed(scanned, scope.files),
        )
        margin = _margin(job, evaluation, outcome)
        reached = "is undefined" if margin is None else f"is known to ±{margin:.3f}"
        progress = f"After {size} of {available} files the score {reached}; --until-ci asked for ±{wanted:g}."
        if (larger := next_size(size, margin, wanted, available)) is None:
            return replace(evaluation, notes=(*evaluation.notes, progress)), outcome
        launch.progress.say(f"{job.cell}: {progress}")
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


def _margin(job: Job, evaluation: Evaluation, outcome: Outcome) -> float | None:
    family = family_of(job.launch, job.cell.target)
    task = task_of(job.launch, evaluation, outcome.findings)
    scored = family.score(task)
    ends = scorecard_intervals(job.launch, evaluation, task, scored).get(family.headline)
    return Estimate(scored.metrics[family.headline], *ends).margin if ends else None
