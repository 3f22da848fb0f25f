"""Scores stored evaluations and stores their scorecards."""

from collections.abc import Sequence
from dataclasses import replace

from vulnbench_dagster.core.errors import BadInput, CellFailed
from vulnbench_dagster.core.evaluation import Cell, Evaluation, now
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.fingerprint import code_version, fingerprint
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.scorecard import Result, Scorecard
from vulnbench_dagster.llm.model import Origin
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.pipeline.evaluations import blank
from vulnbench_dagster.pipeline.job import repeats_of
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.proven import proof_statuses, with_proofs
from vulnbench_dagster.scoring import families
from vulnbench_dagster.scoring.base import Family, Scored, Task
from vulnbench_dagster.scoring.ceiling import with_recall_ceiling
from vulnbench_dagster.stats.scorecards import intervals_of
from vulnbench_dagster.store.loading import load_outcome, newest_evaluation, newest_scorecard
from vulnbench_dagster.store.saving import save_labels, save_scorecard

_COMMON_METRICS = ("tp", "fp", "fn", "tn", "precision", "recall", "f1", "fpr", "youden_j")


def score_cell(launch: Launch, cell: Cell) -> list[Result]:
    """Score what this launch detected, else the cell's newest evaluations of the same variant."""
    evaluations = launch.evaluations.get(cell) or [
        evaluation
        for repeat in repeats_of(launch, cell)
        if (evaluation := newest_evaluation(launch.workspace, blank(launch, cell, repeat).slot))
    ]
    if not evaluations:
        raise CellFailed(f"{cell} has no findings to score. Materialize them first, with the same settings.")
    launch.results[cell] = [score(launch, evaluation) for evaluation in evaluations]
    return launch.results[cell]


def family_of(launch: Launch, target: str) -> Family:
    """Raises `BadInput` when the launch's policy or judge does not suit the target's labels."""
    family = families()[launch.corpus(target).truth.family]()
    family.policy(launch.settings.policy)
    if family.needs_judge and not launch.judge:
        raise BadInput(
            f"The labels of {target} are prose, so a model must judge the findings: give --judge SPEC."
        )
    return family


def judge_of(launch: Launch, target: str) -> str | None:
    """The model that scoring on this target calls, if any."""
    return launch.judge if family_of(launch, target).needs_judge else None


def score(launch: Launch, evaluation: Evaluation, findings: Sequence[Finding] | None = None) -> Result:
    """`findings` saves reading them back. A scorecard that would be the same is not stored again."""
    workspace, truth = launch.workspace, launch.corpus(evaluation.target).truth
    family = family_of(launch, evaluation.target)
    draft = Scorecard(
        evaluation_id=evaluation.evaluation_id,
        status=evaluation.status,
        error=evaluation.error,
        family=family.name,
        policy=family.policy(launch.settings.policy),
        label_hash=truth.hash,
        headline=family.headline,
        metrics=dict.fromkeys((*_COMMON_METRICS, family.headline)),
        notes=(*evaluation.notes, *_caveats(evaluation, truth), *launch.corpus(evaluation.target).caveats),
        scoring_run_id=launch.run_id,
        scoring_hash=scoring_hash(launch, evaluation.target),
    )
    with workspace.lock(evaluation.slot):
        previous = newest_scorecard(workspace, evaluation.evaluation_id)
        # An error of its own means that part of the scoring is missing, and is worth another try.
        if previous and (previous.scoring_hash, previous.error) == (draft.scoring_hash, draft.error):
            return Result(evaluation, previous)
        save_labels(workspace, evaluation.target, truth)
        scored = Scored(matches=[], metrics={})
        if evaluation.has_result:
            found = (
                load_outcome(workspace, evaluation.evaluation_id).findings if findings is None else findings
            )
            try:
                task = task_of(launch, evaluation, found)
                scored = family.score(task)
                if cwes := evaluation.trace.get("reportable_cwes"):
                    scored = with_recall_ceiling(scored, family, task, cwes)
                scored = with_proofs(scored, task.truth.labels, proof_statuses(launch, evaluation.target))
                draft = _filled(draft, scored)
                draft = replace(draft, intervals=scorecard_intervals(launch, evaluation, task, scored))
            except CellFailed as error:
                draft = replace(draft, status="failed", error=str(error))
        result = Result(evaluation, replace(draft, scored_at=now()))
        save_scorecard(workspace, result, scored.matches, scored.tables)
        return result


def scoring_hash(launch: Launch, target: str) -> str:
    family, truth = family_of(launch, target), launch.corpus(target).truth
    judge = launch.model(spec) if (spec := judge_of(launch, target)) else None
    return fingerprint(
        truth.hash,
        (truth.model_labelled, truth.partial),
        family.policy(launch.settings.policy),
        family.knobs.pick(launch.knob_values(target)).variant(),
        judge and (judge.spec, judge.generation),
        proof_statuses(launch, target),
        code_version("scoring/**/*", "stats/*"),
    )


def task_of(launch: Launch, evaluation: Evaluation, findings: Sequence[Finding]) -> Task:
    corpus, family = launch.corpus(evaluation.target), family_of(launch, evaluation.target)
    judge = None
    if spec := judge_of(launch, evaluation.target):
        origin = Origin(target=evaluation.target, condition="judge", run_id=launch.run_id)
        judge = Session(launch.model(spec), origin, launch.progress)
    return Task(
        truth=corpus.narrowed(evaluation.scope),
        findings=findings,
        policy=family.policy(launch.settings.policy),
        files=corpus.all_files,
        knobs=family.knobs.pick(launch.knob_values(evaluation.target)),
        judge=judge,
        model=evaluation.model,
    )


def scorecard_intervals(
    launch: Launch, evaluation: Evaluation, task: Task, scored: Scored
) -> dict[str, list[float]]:
    """A sample that `--until-ci` grew stands in for the whole target, so its intervals are about that."""
    whole = launch.corpus(evaluation.target).truth
    # Elsewhere than in a suite of cases, files without labels hold false alarms: the share seen is unknown.
    stands_in = evaluation.is_sample and "until_ci" in evaluation.variant_json and whole.family == "owasp"
    share = len(task.truth.labels) / len(whole.labels) if stands_in else 0
    return intervals_of(scored.matches, scored.metrics, whole.family, share)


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
