"""Looks for each true finding among a tool's findings, one batch at a time.

All open truths are asked about a batch at once, and their claims are then settled in the order of their
ids. So the calls are concurrent, and the result depends neither on timing nor on the report's order.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pydantic import Field

from vulnbench_dagster.core.findings import Finding, UnitError
from vulnbench_dagster.core.knobs import Knobs
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.votes import Vote
from vulnbench_dagster.llm.session import Ask, Session
from vulnbench_dagster.scoring.judge.ballots import Ruling, majority
from vulnbench_dagster.scoring.judge.question import answer_shape, question, shown


class JudgeKnobs(Knobs):
    judge_iterations: int = Field(3, ge=1, le=99)
    """Votes on each question to the judge. More than half decide."""
    judge_batch_size: int = Field(10, ge=1, le=200)
    """Findings shown to the judge at a time."""


@dataclass
class Search:
    judge: Session
    knobs: JudgeKnobs
    findings: Mapping[int, Finding]
    """By their place in the report, which never changes."""
    votes: list[Vote] = field(default_factory=list)
    _settled: dict[str, Ruling] = field(default_factory=dict)
    _unsettled: dict[str, list[Ruling]] = field(default_factory=dict)
    _taken: set[int | None] = field(default_factory=set)
    _ballots: Counter[str] = field(default_factory=Counter)

    def rulings(self, labels: Sequence[Label]) -> dict[str, Ruling]:
        """One for each label. No two name the same finding."""
        labels = sorted(labels, key=lambda label: label.label_id)
        order = sorted(self.findings, key=self._content)
        size = self.knobs.judge_batch_size
        for start in range(0, len(order), size):
            asking = [label for label in labels if label.label_id not in self._settled]
            while asking and (batch := [i for i in order[start : start + size] if i not in self._taken]):
                asking = self._round(asking, batch)
        return {
            label.label_id: self._settled.get(label.label_id) or self._best_left(label.label_id)
            for label in labels
        }

    def _content(self, index: int) -> tuple[str, str]:
        finding = self.findings[index]
        return json.dumps(shown(finding), sort_keys=True), finding.severity or ""

    def _round(self, labels: list[Label], batch: list[int]) -> list[Label]:
        """Returns the labels whose choice went to another, to be asked again about what is left."""
        rulings = {label_id: majority(votes) for label_id, votes in self._vote(labels, batch).items()}
        for label_id, ruling in rulings.items():
            if ruling.fit is None:
                self._settled[label_id] = ruling
            elif ruling.fit == "full" and ruling.finding_index not in self._taken:
                self._settled[label_id] = ruling
                self._taken.add(ruling.finding_index)
            else:
                self._unsettled.setdefault(label_id, []).append(ruling)
        return [
            label
            for label in labels
            if label.label_id not in self._settled and rulings[label.label_id].finding_index in self._taken
        ]

    def _vote(self, labels: list[Label], batch: list[int]) -> dict[str, list[Vote]]:
        self._ballots.update(label.label_id for label in labels)
        units = {
            f"{label.label_id}, ballot {self._ballots[label.label_id]}, vote {iteration}": (label, iteration)
            for label in labels
            for iteration in range(1, self.knobs.judge_iterations + 1)
        }
        cast = self.judge.map(list(units), lambda unit, ask: self._ask(ask, *units[unit], batch))
        by_label: dict[str, list[Vote]] = {label.label_id: [] for label in labels}
        for vote in cast.values():
            assert isinstance(vote, Vote)
            by_label[vote.label_id].append(vote)
            self.votes.append(vote)
        return by_label

    def _ask(self, ask: Ask, label: Label, iteration: int, batch: list[int]) -> Vote:
        findings = {index: self.findings[index] for index in batch}
        return cast_vote(ask, label, findings, self._ballots[label.label_id], iteration)

    def _best_left(self, label_id: str) -> Ruling:
        """Called once every full match is known, so a partial never keeps a finding from one."""
        rulings = self._unsettled.get(label_id, [])
        for ruling in rulings:
            if ruling.fit == "partial" and ruling.finding_index not in self._taken:
                self._taken.add(ruling.finding_index)
                return ruling
        if any(ruling.fit != "none" for ruling in rulings):
            return Ruling("none", "the finding that fits it already counts for another true finding")
        return rulings[0] if rulings else Ruling("none", "the report has no finding to match")


def cast_vote(ask: Ask, label: Label, batch: Mapping[int, Finding], ballot: int, iteration: int) -> Vote:
    blank = Vote(
        judge=ask.session.model.name,
        label_id=label.label_id,
        ballot=ballot,
        iteration=iteration,
        shown=tuple(batch),
        vote=None,
        explanation="",
    )
    try:
        answer = ask(question(label, list(batch.values())), answer_shape(len(batch)), repeat=iteration)
    except UnitError as error:
        return replace(blank, explanation=f"{error.status}: {error.reason}", call_id=ask.last_call_id)
    return replace(
        blank,
        vote=answer.match,
        finding_index=blank.shown[answer.finding - 1] if answer.finding else None,
        explanation=answer.explanation,
        call_id=ask.last_call_id,
    )
