"""Stores submitted reports as evaluations, and scores them."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Outcome, Unit
from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.records import of_outcome
from vulnbench_dagster.engine.score import score
from vulnbench_dagster.engine.versions import RELEASE, readers_version
from vulnbench_dagster.importers.base import WHOLE_RUN, Report
from vulnbench_dagster.imports.belonging import holds_labelled_files
from vulnbench_dagster.imports.run_facts import AMOUNTS
from vulnbench_dagster.imports.submissions import Submission
from vulnbench_dagster.store.loading import newest_evaluation
from vulnbench_dagster.store.log import drafting
from vulnbench_dagster.store.saving import save_evaluation


def score_submission(context: Context, submission: Submission) -> Result:
    return score(context, store_submission(context, submission), submission.report.findings)


def store_submission(context: Context, submission: Submission) -> Evaluation:
    """A report that is already the tool's newest is not stored again."""
    return context.opened.once(submission, lambda: _stored(context, submission))


def _stored(context: Context, submission: Submission) -> Evaluation:
    target, variant = submission.target, submission.variant
    corpus, report = context.corpus(target), submission.report
    kept = [_keep(context.workspace, path) for path in submission.paths]
    units, notes = _units(corpus, report, submission.scope)
    facts, credit = submission.facts, submission.published.get("credit")
    known: dict[str, Any] = {name: getattr(facts, name) for name in AMOUNTS}
    known["kind"] = facts.kind_of(submission.tool, report)
    if facts.failure and facts.cost_usd == 0 and not facts.input_tokens:
        notes.append("The run failed and records no tokens, so it may have cost more than its $0.")
    outcome = Outcome(report.findings, units)
    source_hash = corpus.hash_of(corpus.files)
    evaluation = Evaluation(
        target=target,
        model=facts.model,
        condition=submission.tool,
        variant=fingerprint(variant),
        variant_json=variant,
        repeat=submission.repeat,
        is_mock=report.is_mock,
        is_sample=submission.scope is not None,
        scope=submission.scope,
        model_seconds=None,
        notes=(*report.notes, *notes, *filter(None, [credit])),
        trace={
            "reports": [str(path.absolute()) for path in submission.paths],
            "raw_output": kept,
            "suppressed": report.suppressed,
            **({"credit": credit, "blinded": False} if credit else {}),
        },
        dagster_run_id=context.run_id,
        source_hash=source_hash,
        tool_versions={report.tool: report.version, "vulnbench": RELEASE},
        inputs_hash=fingerprint(
            kept, report.tool, len(report.findings), source_hash, _readers_version(context), known, credit
        ),
        **known,
        **of_outcome(outcome),
    )
    if not report.findings and Unit(WHOLE_RUN, "failed") in [replace(unit, reason=None) for unit in units]:
        evaluation = replace(evaluation, status="failed", n_findings=None)
    with context.workspace.lock(evaluation.slot):
        previous = newest_evaluation(context.workspace, evaluation.slot)
        if previous and previous.trace.get("abridged") and previous.inputs_hash == evaluation.inputs_hash:
            previous = None  # a bundle brought this report without its words
        if previous and (previous.inputs_hash, previous.error) == (evaluation.inputs_hash, evaluation.error):
            return previous
        if previous and previous.trace.get("raw_output") != kept:
            context.progress.say(
                f"This replaces the earlier {submission.tool} report on {target} in the leaderboard. "
                "Another --tool name keeps both there."
            )
        save_evaluation(context.workspace, evaluation, outcome)
    return evaluation


def _readers_version(context: Context) -> str:
    return context.opened.once("readers", lambda: readers_version(context.workspace))


def _keep(workspace: Workspace, path: Path) -> str:
    """Copy a report into the workspace, under its hash. Returns its path from `.vulnbench/scans`."""
    copy = workspace.folder("scans", "imported") / f"{file_hash(path)}.raw"
    if not copy.exists():
        with drafting(workspace) as draft:
            shutil.copyfile(path, draft).replace(copy)
    return f"{copy.parent.name}/{copy.name}"


def _units(corpus: Corpus, report: Report, scope: Sequence[str] | None) -> tuple[list[Unit], list[str]]:
    """What the tool examined, and notes on it. Trouble in a file that no detector is given costs nothing."""
    aside = _not_examined(corpus, [problem.unit for problem in report.problems])
    troubled = sorted({problem.unit for problem in report.problems} - aside - {WHOLE_RUN})
    examined = report.scanned or _other_labelled_files(corpus, troubled) or [WHOLE_RUN]
    units = {path: Unit(path) for path in examined if path not in aside}
    units |= {problem.unit: problem for problem in report.problems if problem.unit not in aside}
    unseen = _labels_unseen(corpus, report.scanned or (), scope)
    notes = {
        f"{report.suppressed} result(s) that the tool marks as suppressed are left out.": report.suppressed,
        f"The tool had trouble with {len(aside)} file(s) that the benchmark does not cover.": aside,
        f"{unseen} label(s) are in files that the tool did not examine, and stay in the score.": unseen,
        "The report says that the tool examined no file.": report.scanned == (),
        "The report lists the files that the tool examined, and no labelled file is among them.": (
            report.scanned and not report.findings and not holds_labelled_files(corpus, report.scanned)
        ),
    }
    return list(units.values()), [note for note, applies in notes.items() if applies]


def _other_labelled_files(corpus: Corpus, troubled: Sequence[str]) -> list[str]:
    """A report may list only the files that went wrong. Alone, they would read as nearly all of the work."""
    try:
        hit = corpus.label_format.place(corpus.truth, troubled)
    except BadInput:
        return []
    others = (label.file or label.case_id for label in corpus.truth.labels if label.label_id not in hit)
    return sorted(set(filter(None, others))) if hit else []


def _labels_unseen(corpus: Corpus, scanned: Sequence[str], scope: Sequence[str] | None) -> int:
    """A scan of one folder would otherwise read as a tool that misses the rest."""
    try:
        seen = corpus.label_format.place(corpus.truth, scanned)
    except BadInput:
        return 0
    labels = corpus.narrowed(scope).labels
    in_files = [label for label in labels if label.file or corpus.truth.family == "owasp"]
    return sum(label.label_id not in seen for label in in_files) if seen else 0


def _not_examined(corpus: Corpus, units: Sequence[str]) -> set[str]:
    files = {unit for unit in units if Path(unit).suffix and "://" not in unit}
    return {
        file
        for file in files
        if not (holds_labelled_files(corpus, [file]) or corpus.label_format.select(corpus.truth, [file]))
    }
