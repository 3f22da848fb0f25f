"""Scores stored evaluations and stores their scorecards."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from vulnbench_dagster.core.errors import BadInput, CellFailed
from vulnbench_dagster.core.evaluation import Evaluation, now
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.scorecard import Match, Result, Scorecard
from vulnbench_dagster.corpora.sampling import is_uneven
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.proven import proof_statuses, with_proofs
from vulnbench_dagster.engine.status import current_scorecard
from vulnbench_dagster.engine.versions import scoring_hash
from vulnbench_dagster.llm.orders import Origin
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.providers import find_model
from vulnbench_dagster.scoring.base import Scored, Task
from vulnbench_dagster.scoring.ceiling import with_recall_ceiling
from vulnbench_dagster.stats.scorecards import for_whole_suite, intervals_of
from vulnbench_dagster.store.loading import load_findings
from vulnbench_dagster.store.saving import save_labels, save_scorecard

_COMMON_METRICS = ("tp", "fp", "fn", "tn", "precision", "recall", "f1", "fpr", "youden_j")


def score(context: Context, evaluation: Evaluation, findings: Sequence[Finding] | None = None) -> Result:
    """`findings` saves reading them back. A scorecard that would be the same is not stored again."""
    workspace = context.workspace
    with workspace.lock(evaluation.evaluation_id):
        with suppress(CellFailed):  # a judge that does not answer, which the new scorecard then says
            if current := current_scorecard(context, evaluation):
                return Result(evaluation, current)
        result, scored = _scored(context, evaluation, findings)
        save_labels(workspace, evaluation.target, context.corpus(evaluation.target).truth)
        save_scorecard(workspace, result, scored.matches, scored.tables)
        return result


def unstored_score(context: Context, evaluation: Evaluation) -> tuple[Result, list[Match]]:
    result, scored = _scored(context, evaluation, None)
    return result, scored.matches


def _scored(
    context: Context, evaluation: Evaluation, findings: Sequence[Finding] | None
) -> tuple[Result, Scored]:
    truth = context.corpus(evaluation.target).truth
    family = context.family(evaluation.target)
    draft = Scorecard(
        evaluation_id=evaluation.evaluation_id,
        status=evaluation.status,
        error=evaluation.error,
        family=family.name,
        policy=family.policy(context.settings.policy),
        default_policy=family.policy(None),
        label_hash=truth.hash,
        headline=family.headline,
        metrics=dict.fromkeys((*_COMMON_METRICS, family.headline)),
        notes=(*evaluation.notes, *_caveats(evaluation, truth), *context.corpus(evaluation.target).caveats),
        scoring_run_id=context.run_id,
        scoring_hash="",
    )
    scored = Scored(matches=[], metrics={})
    try:
        wanted = scoring_hash(context, evaluation.target, judged=evaluation.has_result)
        draft = replace(draft, scoring_hash=wanted)
        if evaluation.has_result:
            if findings is None:
                findings = load_findings(context.workspace, evaluation.evaluation_id)
            task = task_of(context, evaluation, findings)
            scored = family.score(task)
            if cwes := evaluation.trace.get("reportable_cwes"):
                scored = with_recall_ceiling(scored, family, task, cwes)
            scored = with_proofs(scored, task.truth.labels, proof_statuses(context, evaluation.target))
            scored, intervals = with_intervals(context, evaluation, scored)
            draft = replace(_filled(draft, scored), intervals=intervals)
    except CellFailed as error:
        draft = replace(draft, status="failed", error=str(error))
    return Result(evaluation, replace(draft, scored_at=now())), scored


def task_of(context: Context, evaluation: Evaluation, findings: Sequence[Finding]) -> Task:
    corpus, family = context.corpus(evaluation.target), context.family(evaluation.target)
    judge = None
    if spec := context.judge_of(evaluation.target):
        if evaluation.trace.get("abridged"):
            raise BadInput(
                f"{evaluation.cell} came in a bundle without its findings' words, which a judge must read. "
                "Import a bundle that was made with --with-text."
            )
        origin = Origin(target=evaluation.target, condition="judge", run_id=context.run_id)
        judge = Session(context.model(spec), origin, context.progress)
    return Task(
        truth=corpus.narrowed(evaluation.scope),
        findings=findings,
        policy=family.policy(context.settings.policy),
        files=corpus.all_files,
        knobs=context.knobs(family.knobs, evaluation.target),
        judge=judge,
        model=context.opened.once(("spec", evaluation.model), lambda: spec_of(context, evaluation.model)),
        unfinished=frozenset(evaluation.trace.get("unfinished", ())),
    )


def with_intervals(
    context: Context, evaluation: Evaluation, scored: Scored
) -> tuple[Scored, dict[str, list[float]]]:
    """A sample that is out of proportion stands in for the whole suite, so its ratios are about that."""
    whole = context.corpus(evaluation.target).truth
    if not is_uneven(evaluation, whole.family):
        return scored, intervals_of(scored.matches, scored.metrics, whole.family)
    ratios, intervals = for_whole_suite(scored.matches, whole.labels)
    note = "The counts are those of the sample. The ratios weigh each category as the whole suite does."
    return replace(scored, metrics=scored.metrics | ratios, notes=[*scored.notes, note]), intervals


def spec_of(context: Context, model: str | None) -> str | None:
    with suppress(BadInput):  # a name that is no longer declared
        return model and find_model(context.workspace, model).spec
    return model


def _filled(draft: Scorecard, scored: Scored) -> Scorecard:
    return replace(
        draft,
        status="incomplete" if scored.error else draft.status,
        error=" ".join(filter(None, [draft.error, scored.error])) or None,
        metrics=draft.metrics | scored.metrics,
        by_category=scored.by_category,
        by_severity=scored.by_severity,
        scoring=scored.record,
        notes=(*draft.notes, *scored.notes),
    )


def _caveats(evaluation: Evaluation, truth: GroundTruth) -> list[str]:
    caveats = {
        "mock is no real model: its figures show only that the wiring works.": evaluation.is_mock,
        "The labels are model-labelled.": truth.model_labelled,
        "The labels are partial, so some false positives may be real bugs.": truth.partial,
        "Labels in no examined file are not scored.": "subset" in evaluation.variant_json,
        "Audit findings name no file, so all of them count against this sample, and its recall is too low.": (
            evaluation.is_sample and truth.family == "audit"
        ),
    }
    return [caveat for caveat, applies in caveats.items() if applies]
