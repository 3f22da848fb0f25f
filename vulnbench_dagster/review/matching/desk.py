"""The review page of an audit: does this finding report that true one? A judge's ruling is never shown."""

import re
from collections.abc import Iterator, Mapping

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import new_id, now
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.plumbing.printable import printable
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.review.desk import Answer, Card, Desk, check_version, version_of
from vulnbench_dagster.review.gathering import results_on
from vulnbench_dagster.review.matching.pairs import (
    Decided,
    Pair,
    Reported,
    Truth,
    decisions_file,
    read_decisions,
    write_decisions,
)
from vulnbench_dagster.scoring.judge.question import shown


class MatchesDesk(Desk[Decided]):
    question = "Does this finding report the true finding on the left?"
    choices = ("The same bug", "Another bug")
    has_code = False

    def __init__(self, context: Context, target: str, by: str | None = None) -> None:
        super().__init__(context.workspace, target, decisions_file(context.workspace, target), by)
        found = {each.id: each for result in results_on(context, target) for each in _pairs(result)}
        # In the order of their hashes, which tells nothing of the detector or the ruling.
        self.pairs = dict(sorted(found.items()))

    def read(self) -> dict[str, Decided]:
        return read_decisions(self.path)

    def write(self, records: Mapping[str, Decided]) -> None:
        write_decisions(self.path, records.values())

    def queue(self, *, decided: bool = False) -> list[str]:
        done = self.read()
        return list(done)[::-1] if decided else [id for id in self.pairs if id not in done]

    def card(self, id: str) -> Card:
        standing = self.read().get(id)
        pair = standing or self.pairs[id]
        fields = pair.reported.model_dump(exclude_defaults=True, exclude={"title"})
        said = standing and dict(zip(("real", "false"), self.choices, strict=True)).get(
            standing.verdict, "Unsure"
        )
        return Card(
            id=id,
            heading=printable(pair.reported.title or "A finding with no title"),
            words=[printable(f"{name.capitalize()}: {value}") for name, value in fields.items()],
            reference=printable("\n\n".join(filter(None, [pair.truth.title, pair.truth.description]))),
            remarks=[printable(f"{standing.by} decided: {said}.")] if standing else [],
            answer=Answer(verdict=standing.verdict, note=standing.note, version=version_of(standing))
            if standing
            else None,
        )

    def decide(self, answer: Answer) -> str:
        with self.changing(change := new_id()) as decisions:
            if not (pair := decisions.get(answer.id) or self.pairs.get(answer.id)):
                raise BadInput(f"No pair is called {answer.id}.")
            check_version(answer, decisions.get(answer.id))
            decisions[answer.id] = Decided(
                truth=pair.truth,
                reported=pair.reported,
                verdict=answer.verdict,
                note=answer.note,
                by=self.by,
                at=now(),
            )
        return change


def _pairs(result: Stored) -> Iterator[Pair]:
    """The judge's matches show its false ones. The findings closest in wording show those that it missed."""
    if result.evaluation.trace.get("abridged") or not result.has_score:
        return
    reported = {n: Reported(**shown(each)) for n, each in enumerate(result.findings) if each.is_alarm}
    wording = {n: _words(each.title, each.description) for n, each in reported.items()}
    matched = {each.label_id: each.finding_index for each in result.matches}
    for label in result.labels if reported else ():
        truth = Truth(label_id=label.label_id, title=label.title, description=label.description)
        own = _words(label.title, label.description)
        closest = max(wording, key=lambda n: len(own & wording[n]) / (len(own | wording[n]) or 1))
        for index in reported.keys() & {closest, matched.get(label.label_id)}:
            yield Pair(truth=truth, reported=reported[index])


def _words(*texts: str | None) -> set[str]:
    return set(re.findall(r"\w{4,}", " ".join(filter(None, texts)).lower()))
