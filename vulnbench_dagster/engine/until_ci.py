"""`--until-ci`: grows a model cell's nested sample until its score is known well enough."""

from collections.abc import Sequence
from dataclasses import replace

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.corpora.sampling import interleaved, strata_of, weighs_evenly
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.detect import detect
from vulnbench_dagster.engine.prepare import Prepared
from vulnbench_dagster.engine.scan import Scan
from vulnbench_dagster.engine.score import task_of, with_intervals
from vulnbench_dagster.importers.base import WHOLE_RUN
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.stats.allocation import allocated
from vulnbench_dagster.stats.intervals import Estimate
from vulnbench_dagster.stats.items import split_matches
from vulnbench_dagster.stats.stopping import FIRST_SIZE, next_size


def detect_until_ci(
    context: Context, prepared: Prepared, scanned: Scan | None, session: Session | None, draft: Evaluation
) -> tuple[Evaluation, Outcome]:
    """Only the last sample is kept. Each holds the one before, whose calls come from the journal."""
    wanted, available = prepared.scope.variant["until_ci"], len(prepared.scope.files)
    size, matches = min(FIRST_SIZE, available), list[Match]()
    while True:
        scope = prepared.scope.only(_sample(context, prepared, size, matches))
        evaluation, outcome = detect(
            context,
            replace(prepared, scope=scope),
            scanned and _narrowed(scanned, scope.files),
            session,
            replace(draft, is_sample=scope.is_sample, scope=scope.files if scope.is_sample else None),
        )
        margin, matches = _margin(context, evaluation, outcome)
        reached = "is undefined" if margin is None else f"is known to ±{margin:.3f}"
        progress = f"After {size} of {available} files the score {reached}; --until-ci asked for ±{wanted:g}."
        if (larger := next_size(size, margin, wanted, available)) is None:
            return replace(evaluation, notes=(*evaluation.notes, progress)), outcome
        context.progress.say(f"{prepared.cell}: {progress}")
        size = larger


def _sample(context: Context, prepared: Prepared, size: int, so_far: Sequence[Match]) -> list[str]:
    """In a suite, the outcomes so far decide which categories grow. Elsewhere all grow in proportion."""
    corpus, seed = prepared.scope.corpus, prepared.scope.variant["sample_seed"]
    strata = strata_of(replace(corpus, files=prepared.scope.files), seed)
    if not weighs_evenly(corpus):
        return interleaved(strata, seed)[:size]
    outcomes = {corpus.placed.get(name): each.outcome for name, each in split_matches(so_far)[0].items()}
    sizes = allocated(
        size,
        taken=[sum(path in outcomes for path in files) for files in strata.values()],
        flagged=[sum(outcomes.get(path) in ("TP", "FP") for path in files) for files in strata.values()],
        available=list(map(len, strata.values())),
    )
    return [path for files, count in zip(strata.values(), sizes, strict=True) for path in files[:count]]


def _narrowed(scanned: Scan, files: tuple[str, ...]) -> Scan:
    report, kept = scanned.report, {*files, WHOLE_RUN}
    report = replace(
        report,
        findings=[finding for finding in report.findings if finding.file in kept],
        problems=[problem for problem in report.problems if problem.unit in kept],
        scanned=report.scanned and tuple(path for path in report.scanned if path in kept),
    )
    return replace(scanned, report=report)


def _margin(context: Context, evaluation: Evaluation, outcome: Outcome) -> tuple[float | None, list[Match]]:
    family = context.family(evaluation.target)
    scored = family.score(task_of(context, evaluation, outcome.findings))
    scored, intervals = with_intervals(context, evaluation, scored)
    ends = intervals.get(family.headline)
    return Estimate(scored.metrics[family.headline], *ends).margin if ends else None, scored.matches
