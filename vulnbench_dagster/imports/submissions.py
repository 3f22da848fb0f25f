"""Checks reports against their labels and lines them up for storing. Bad input ends here, before any work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.apps import App
from vulnbench_dagster.corpora.base import LabelSource
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.importers.base import WHOLE_RUN, Report
from vulnbench_dagster.imports.belonging import check_belongs
from vulnbench_dagster.imports.report_files import Found, ReportFinder, by_detector
from vulnbench_dagster.imports.run_facts import AMOUNTS, FACTS_SUFFIX, RunFacts, summed
from vulnbench_dagster.places.paths import stem


@dataclass(frozen=True, kw_only=True, eq=False)
class Submission:
    target: str
    tool: str
    report: Report
    paths: tuple[Path, ...]
    """Several when each case has a report of its own."""
    repeat: int
    repeats: int
    scope: tuple[str, ...] | None = None
    """The files that labels are narrowed to."""
    facts: RunFacts = field(default_factory=RunFacts)
    fault: BadInput | None = None
    """Why the report could not be used. It is then stored as a run that failed."""
    published: dict[str, str] = field(default_factory=dict)
    """Of a benchmark's own result: its `name`, and the `credit` that is due."""

    @property
    def variant(self) -> dict[str, Any]:
        # Without `reports`, a single report would replace only the first of an earlier series of repeats.
        variant: dict[str, Any] = {"reports": self.repeats} if self.repeats > 1 else {}
        # So that a user's own report of a tool stands beside the published one, and does not replace it.
        variant |= {"published": self.published["name"]} if self.published else {}
        return variant | {"subset": fingerprint(self.scope, length=8)} if self.scope else variant


def submit_to_target(
    context: Context, target: str, place: Path, tool: str | None, *, narrow: bool = False
) -> list[Submission]:
    """The reports at `place` are repeats on one target, or each covers one of its cases.

    With `narrow`, a source that holds only some of the cases is scored as a sample.
    """
    corpus = context.corpus(target)
    labels = corpus.target.ground_truth
    names = (*corpus.label_format.app_names(LabelSource(labels)), corpus.truth.details.get("project"))
    app = App(target, labels, aliases=tuple(filter(None, names)))
    every_label = corpus.truth.details.get("every_label") or corpus.truth.labels
    cases = frozenset(stem(label.case_id) for label in every_label if label.case_id)
    found = ReportFinder(context.workspace, [app], True, context.progress.say, cases).find(place, tool)
    if any(each.app and each.report.project for each in found):
        found = [each for each in found if each.app or not each.report.project]
    elif len({each.report.project for each in found} - {None}) > 1:
        raise BadInput(f"The reports in {place} are about several projects, and none of them is {target}.")
    submissions: list[Submission] = []
    for group in by_detector([replace(each, app=app) for each in found]).values():
        covered = [cases & {each.path.name.partition(".")[0], each.path.parent.name} for each in group]
        is_by_case = len(group) > 1 and all(covered) and len(set(covered)) == len(group)
        repeats = [_joined(corpus, dict(zip(map(min, covered), group, strict=True)))] if is_by_case else group
        submissions += _submit(context, target, repeats, narrow)
    return _unless_all_faulty(submissions)


def submit_to_apps(
    context: Context,
    apps: Sequence[App],
    chosen: Sequence[App],
    place: Path,
    tool: str | None,
    *,
    kind: str | None,
    sources: Path | None,
) -> tuple[dict[App, Target], list[Submission]]:
    """Each report goes to the app that it names. Returns the target of each chosen app that has a report."""
    found = ReportFinder(context.workspace, apps, False, context.progress.say).find(place, tool)
    if len(chosen) == 1 and not any(each.app for each in found):
        found = [replace(each, app=chosen[0]) for each in found]
    targets: dict[App, Target] = {}
    submissions: list[Submission] = []
    for (app, *_), group in by_detector(found).items():
        if app is None:
            for each in group:
                context.progress.say(f"Left out {each.path}: it names none of the labelled apps.")
        elif app in chosen:
            if app not in targets:
                targets[app] = app.target(context.workspace, kind, sources)
            submissions += _submit(context.with_targets(targets[app]), targets[app].name, group)
    if not targets:
        raise BadInput(
            f"No report in {place} is about one of the {len(chosen)} labelled app(s), such as "
            f"{chosen[0].name}. Name a report's file or folder after its app, or pick the app with --only."
        )
    return targets, _unless_all_faulty(submissions)


def with_given(submissions: Sequence[Submission], given: RunFacts) -> list[Submission]:
    """What the user says of the runs goes before what lies beside their reports."""
    if len(submissions) > 1 and any(getattr(given, name) is not None for name in AMOUNTS):
        raise BadInput(
            f"Tokens, cost and time are those of one run, and there are {len(submissions)} reports. "
            f"Give each its own in a file beside it, such as run-1{FACTS_SUFFIX} beside run-1.json."
        )
    if (given.kind or given.model) and len({(each.tool, each.facts.model) for each in submissions}) > 1:
        raise BadInput("The reports are of several tools or models. Pick one with --tool to say what it is.")
    return [replace(each, facts=each.facts.with_given(given)) for each in submissions]


def _unless_all_faulty(submissions: list[Submission]) -> list[Submission]:
    faults = [each.fault for each in submissions if each.fault]
    if faults and len(faults) == len(submissions):
        raise faults[0]
    return submissions


def _submit(
    context: Context, target: str, repeats: Sequence[Found], narrow: bool = False
) -> Iterator[Submission]:
    corpus, family = context.corpus(target), context.family(target)
    for repeat, each in enumerate(repeats, 1):
        if not each.tool.strip() or each.tool in context.conditions:
            raise BadInput(f"{each.tool!r} is empty or names a condition. Give the tool a name with --tool.")
        try:
            check_belongs(corpus, family, each.report, is_named=each.is_named)
        except BadInput as error:
            each = each.refused(BadInput(f"{each.path}: {error}"))
        report = each.report
        if not any(finding.tool for finding in report.findings) and each.tool != report.tool:
            # Some policies translate the CWEs of a known tool, and a plain table does not name its tool.
            report = replace(report, findings=[replace(f, tool=each.tool.lower()) for f in report.findings])
        yield Submission(
            target=target,
            tool=each.tool,
            report=report,
            paths=each.joined or (each.path,),
            repeat=repeat,
            repeats=len(repeats),
            scope=corpus.files if narrow and corpus.is_subset else None,
            facts=each.facts,
            fault=each.fault,
        )


def _joined(corpus: Corpus, by_case: dict[str, Found]) -> Found:
    """One report out of one for each case. A case that has none stays in the score, as a skipped unit."""
    group = sorted(by_case.values(), key=lambda each: bool(each.fault))
    reports = [each.report for each in group]
    cases = {stem(label.case_id) for label in corpus.truth.labels if label.case_id}
    problems = [
        replace(problem, unit=case) if problem.unit == WHOLE_RUN else problem
        for case, each in by_case.items()
        for problem in each.report.problems
    ]
    problems += [
        Unit(case, "skipped", "the folder has no report on it") for case in sorted(cases - {*by_case})
    ]
    report = Report(
        tool=reports[0].tool,
        is_anonymous=reports[0].is_anonymous,
        version=reports[0].version,
        findings=[finding for each in reports for finding in each.findings],
        scanned=tuple(sorted(cases)),
        problems=problems,
        suppressed=sum(each.suppressed for each in reports),
        notes=[f"The folder has reports on {len(cases & {*by_case})} of {len(cases)} cases."],
    )
    facts = summed([each.facts for each in group])
    return replace(group[0], report=report, facts=facts, joined=tuple(each.path for each in group))
