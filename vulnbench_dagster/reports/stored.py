"""Stored results, whose matches and findings are read only when they are needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match, MatchOutcome, Scorecard
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.places.roots import line_up
from vulnbench_dagster.reports.remembered import Figures
from vulnbench_dagster.reports.unfinished import Unfinished, unfinished_of
from vulnbench_dagster.scoring.families import families
from vulnbench_dagster.stats.items import Run, as_counted
from vulnbench_dagster.store.loading import load_findings, load_labels, load_matches, load_units
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.store.relations.evaluations import EVALUATIONS, FINDINGS, UNITS
from vulnbench_dagster.store.relations.scores import MATCHES, SCORECARDS
from vulnbench_dagster.store.schema import Relation
from vulnbench_dagster.store.shelf import Shelf
from vulnbench_dagster.store.standing import standing_and_rerun


@dataclass(frozen=True, eq=False)
class Stored:
    workspace: Workspace
    evaluation: Evaluation
    scorecard: Scorecard
    rerun: Evaluation | None = None
    """A later run that went wrong, in whose place this one stands."""
    stale: str | None = None
    """What has changed since, that scoring it again for free does not mend."""
    edits: tuple[str, ...] = ()
    """What its name no longer stands for, such as a prompt that was edited since."""
    unstored: list[Match] | None = None
    """The matches of a scorecard that was made only to be shown."""
    batch: "Batch | None" = None

    @property
    def has_score(self) -> bool:
        return self.scorecard.metrics.get("tp") is not None

    @property
    def real_bugs(self) -> int:
        return int(self.scorecard.metrics["tp"] + self.scorecard.metrics["fn"])

    @property
    def footing(self) -> tuple[str, str, str, str]:
        """Scores can be set side by side only when they share it: target, labels, policy and source."""
        source = (self.evaluation.source_hash or "unknown") if self.stale else ""
        return self.evaluation.target, self.scorecard.label_hash, self.scorecard.policy, source

    @property
    def coverage(self) -> float:
        """The share of its units that are ok, and of its labels that a judge ruled on."""
        if not self.has_score:
            return 0.0
        unjudged = (self.scorecard.metrics.get("unjudged") or 0) / (self.real_bugs or 1)
        return (1.0 if self.evaluation.coverage is None else self.evaluation.coverage) * max(1 - unjudged, 0)

    @cached_property
    def matches(self) -> list[Match]:
        if self.unstored is not None:
            return self.unstored
        if self.batch and self.scorecard.scorecard_id in self.batch.matches:
            return self.batch.matches.of(self.scorecard.scorecard_id)
        return load_matches(self.workspace, self.scorecard.scorecard_id)

    @cached_property
    def findings(self) -> list[Finding]:
        if self.batch and (id := self.evaluation.evaluation_id) in self.batch.findings:
            return self.batch.findings.of(id)
        return load_findings(self.workspace, self.evaluation.evaluation_id)

    @cached_property
    def units(self) -> list[Unit]:
        if self.batch and (id := self.evaluation.evaluation_id) in self.batch.units:
            return self.batch.units.of(id)
        return load_units(self.workspace, self.evaluation.evaluation_id)

    @cached_property
    def labels(self) -> list[Label]:
        load = self.batch.labels if self.batch else partial(load_labels, self.workspace)
        return load(self.evaluation.target, self.scorecard.label_hash)

    @cached_property
    def unfinished(self) -> Unfinished:
        if self.scorecard.status == "complete":
            return Unfinished()
        return unfinished_of(self.units, self.labels, self.matches)

    @cached_property
    def _whole(self) -> Run:
        matches = as_counted(self.matches, self.scorecard.family)
        has_strays = any(match.outcome == "FP" and match.label_id is None for match in matches)
        return Run(matches, self.findings if has_strays else ())

    def run(self, scope: frozenset[str] | None = None, without: Unfinished | None = None) -> Run:
        """False alarms outside a narrower scope are left out, and so is all that is in `without`."""
        matches, findings = self._whole
        if findings and scope is not None and scope != frozenset(self.evaluation.scope or ()):
            inside = {None, *(index for index, finding in enumerate(findings) if finding.file in scope)}
            matches = [match for match in matches if match.label_id or match.finding_index in inside]
        if without and (without.labels or without.units):
            files = line_up((each.file for each in findings if each.file), without.units)
            lost = {index for index, finding in enumerate(findings) if finding.file in files}
            matches = [
                match
                for match in matches
                if (
                    match.label_id not in without.labels
                    if match.label_id
                    else match.finding_index not in lost
                )
            ]
        return Run(matches, findings)

    @cached_property
    def of_nothing(self) -> Run:
        """How a detector that flags nothing fares on its labels."""
        outcomes: dict[str, MatchOutcome] = {"TP": "FN", "FN": "FN", "FP": "TN", "TN": "TN"}
        counted = (each for each in self._whole.matches if each.label_id and each.outcome in outcomes)
        labelled = {each.label_id: each for each in counted}.values()
        return Run([replace(each, outcome=outcomes[each.outcome], finding_index=None) for each in labelled])


class Batch:
    """The rows of results that are all about to be read."""

    def __init__(self, workspace: Workspace, results: Sequence[Stored]) -> None:
        self._workspace = workspace
        self._ids = {
            id for each in results for id in (each.evaluation.evaluation_id, each.scorecard.scorecard_id)
        }
        self._as_read = {each.scorecard.scorecard_id: each for each in results}
        self.labels = cache(partial(load_labels, workspace))
        self.figures = Figures(workspace)

    def name_of(self, result: Stored) -> str | None:
        """The same for as long as its rows are. None for one that is not, or no longer, as it is stored."""
        made, card = result.evaluation, result.scorecard
        read = self._as_read.get(card.scorecard_id)
        if read and read.evaluation is made and read.scorecard is card and result.unstored is None:
            return card.scorecard_id + "-" * bool(made.trace.get("abridged"))
        return None

    @cached_property
    def matches(self) -> Shelf:
        return self._shelf("scorecard", MATCHES, Match)

    @cached_property
    def findings(self) -> Shelf:
        return self._shelf("evaluation", FINDINGS, Finding)

    @cached_property
    def units(self) -> Shelf:
        return self._shelf("evaluation", UNITS, Unit)

    def _shelf(self, kind: str, relation: Relation, row_type: type) -> Shelf:
        wanted = [each for each in entries(self._workspace, kind) if each.id in self._ids]
        return Shelf(self._workspace, wanted, relation, row_type)


def read_together(results: Sequence[Stored]) -> list[Stored]:
    batch = Batch(results[0].workspace, results) if results else None
    return [replace(each, batch=batch) for each in results]


def keep_figures(results: Iterable[Stored]) -> None:
    """Those that have been worked out on results that were read together, for the next look."""
    for batch in {each.batch for each in results if each.batch}:
        batch.figures.save()


def history(workspace: Workspace) -> list[Stored]:
    """Every scorecard, in the order of evaluation and then of scoring."""
    made = Shelf(workspace, entries(workspace, "evaluation"), EVALUATIONS, Evaluation).all()
    evaluations = {each.evaluation_id: each for each in made}
    scorecards = Shelf(workspace, entries(workspace, "scorecard"), SCORECARDS, Scorecard).all()
    # A run beside us may have stored both since the evaluations were listed.
    found = [
        Stored(workspace, evaluations[each.evaluation_id], each)
        for each in scorecards
        if each.evaluation_id in evaluations
    ]
    return sorted(found, key=lambda each: (each.evaluation.evaluated_at, each.scorecard.scored_at))


def current(results: Iterable[Stored]) -> list[Stored]:
    """Of a history: the evaluation that stands for each cell, variant and repeat, as it was last scored."""
    newest = {each.evaluation.evaluation_id: each for each in results}
    made = (each.evaluation for each in newest.values())
    return [
        replace(newest[each.evaluation_id], rerun=rerun)
        for each, rerun in standing_and_rerun(made, lambda each: each.slot)
    ]


def pooled_metrics(results: Sequence[Stored]) -> dict[str, Any]:
    """Of results on several targets of one family, taken together."""
    family = families(results[0].workspace)[results[0].scorecard.family]
    counts = [each.scorecard.metrics.get("findings_other_class") for each in results]
    other = {"findings_other_class": None if None in counts else sum(filter(None, counts))}
    return family.pooled([match for each in results for match in each.matches]) | other
