"""The claims on a target with no labels of its own, and the verdicts on them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from vulnbench_dagster.core.claims import Spot
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import new_id, now
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.corpora.anchors import NO_CODE, Code
from vulnbench_dagster.corpora.verdicts import (
    Mark,
    Verdict,
    labels_of,
    read_verdicts,
    split_by_code,
    write_verdicts,
)
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.places.paths import PathIndex
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.review import cards
from vulnbench_dagster.review.desk import Answer, Card, Desk, Overtaken, check_version, version_of
from vulnbench_dagster.review.gathering import members_of
from vulnbench_dagster.review.order import in_order
from vulnbench_dagster.review.pool import Pool
from vulnbench_dagster.scoring.claims import is_near


@dataclass
class Case:
    """What one card is about."""

    id: str
    spot: Spot
    claimed: set[Spot]
    findings: list[Finding] = field(default_factory=list)
    standing: Verdict | None = None
    """A person's."""
    earlier: list[Verdict] = field(default_factory=list)
    """A model's suggestions, and verdicts on code that has changed. A person's verdict replaces them."""


@dataclass(frozen=True)
class State:
    holding: list[Verdict]
    open: dict[str, Case]
    decided: dict[str, Case]
    by_spot: dict[Spot, Case]

    @cached_property
    def claimed_in(self) -> dict[str, list[Spot]]:
        return _by_place(self.by_spot)

    @cached_property
    def real_in(self) -> dict[str, list[Spot]]:
        return _by_place(
            each.spot() for each in self.holding if each.verdict == "real" and not each.model_labelled
        )


def _by_place(spots: Iterable[Spot]) -> dict[str, list[Spot]]:
    found = defaultdict(list)
    for spot in spots:
        found[spot.place].append(spot)
    return found


class ClaimsDesk(Desk[Verdict]):
    question = "Is this a real vulnerability?"
    choices = ("Real", "False")
    has_code = True

    def __init__(self, context: Context, target: str, by: str | None = None) -> None:
        self.corpus = corpus = context.corpus(target)
        super().__init__(context.workspace, target, corpus.target.ground_truth, by)
        self.code = Code(corpus.root) if corpus.root else None
        self.members = list(members_of(context, target))
        # Read now, so that a file which is edited during the review is shown as the detectors saw it.
        for place in {spot.place for member in self.members for spot in member.findings}:
            self.lines(place)
        self._seen: tuple[str, State] | None = None

    def lines(self, place: str) -> list[str]:
        return self.code.lines(place) if self.code else []

    def read(self) -> dict[str, Verdict]:
        holding, changed = split_by_code(read_verdicts(self.path), self.code)
        return {each.id: each for each in sorted([*holding, *changed], key=lambda each: each.at)}

    def write(self, records: Mapping[str, Verdict]) -> None:
        write_verdicts(self.path, records.values())

    def state(self) -> State:
        text = read_text(self.path)
        if not self._seen or self._seen[0] != text:
            self._seen = text, self._state_of(self.read())
        return self._seen[1]

    def pool(self) -> Pool:
        """As it is scored: with a model's suggestions."""
        return Pool.of(self.members, labels_of(self.state().holding))

    def queue(self, *, decided: bool = False) -> list[str]:
        state = self.state()
        return list(state.decided)[::-1] if decided else list(state.open)

    def card(self, id: str) -> Card:
        state = self.state()
        return self.card_of(state.open.get(id) or state.decided[id], state)

    def card_of(self, case: Case, state: State) -> Card:
        standing, spot = case.standing, case.spot
        names = [(each.evaluation.condition, each.evaluation.model) for each in self.members]
        return Card(
            id=case.id,
            heading=cards.heading(spot),
            words=cards.words(case.findings, (name for pair in names for name in pair if name)),
            code=cards.excerpt(self.lines(spot.place), {each.line for each in (spot, *case.claimed)}),
            remarks=[
                cards.remark(each, each in state.holding) for each in filter(None, [standing, *case.earlier])
            ],
            answer=Answer(
                verdict=standing.verdict,
                note=standing.note,
                line=spot.line or None,
                cwe=spot.cwe,
                version=version_of(standing),
            )
            if standing
            else None,
            same_bug=cards.nearest_bug(spot, state.real_in[spot.place]),
        )

    def decide(self, answer: Answer) -> str:
        with self.changing(change := new_id()) as verdicts:
            self.apply(answer, self.state(), verdicts)
        return change

    def apply(
        self, answer: Answer, state: State, verdicts: dict[str, Verdict], model: str | None = None
    ) -> None:
        """Changes `verdicts`. With a `model`, it is that model's suggestion."""
        case = self.case_of(answer.id, state) if answer.id else self._added(answer, state)
        check_version(answer, case.standing)
        if answer.line and not 0 < answer.line <= (len(self.lines(case.spot.place)) or answer.line):
            raise BadInput(f"{case.spot.place} has no line {answer.line}.")
        bug = case.spot._replace(line=answer.line or case.spot.line)
        bug = bug._replace(kind=f"CWE-{answer.cwe}") if answer.cwe else bug
        near = (
            spot
            for spot in state.claimed_in[bug.place]
            if any(is_near(spot, each) for each in (bug, *case.claimed))
        )
        verdict = Verdict(
            id=case.id,
            verdict=answer.verdict,
            place=bug.place,
            bug=self._mark(bug),
            claimed=tuple(map(self._mark, sorted(case.claimed))),
            apart=tuple(map(self._mark, sorted(set(near) - case.claimed))) if case.claimed else (),
            note=answer.note,
            by=model or self.by,
            at=now(),
            model_labelled=bool(model),
        )
        for each in case.earlier:
            if each.model_labelled or not model:
                verdicts.pop(each.id, None)
        # A false alarm on code that is gone would be a decoy that nothing can ever flag.
        if case.claimed or answer.verdict != "false":
            verdicts[case.id] = verdict
        else:
            verdicts.pop(case.id, None)

    def case_of(self, id: str, state: State) -> Case:
        """A claim that has gained or lost a line since its id was shown is still found."""
        found = state.open.get(id) or state.decided.get(id)
        found = found or next((case for spot, case in state.by_spot.items() if self.id_of(spot) == id), None)
        if not found:
            raise Overtaken(
                f"No claim is called {id} now: its code has changed, or another verdict settled it."
            )
        return found

    def _added(self, answer: Answer, state: State) -> Case:
        file = PathIndex(self.corpus.all_files).resolve(answer.file)
        if not (file and answer.line and answer.cwe and answer.verdict == "real"):
            lack = "" if file or not answer.file else f" The source has no file {answer.file}."
            raise BadInput(
                f"A bug that no claim names needs a file, a line, a CWE and the verdict real.{lack}"
            )
        spot = Spot(file, answer.line, f"CWE-{answer.cwe}")
        return (
            state.by_spot.get(spot)
            or state.decided.get(self.id_of(spot))
            or Case(self.id_of(spot), spot, set())
        )

    def _state_of(self, verdicts: dict[str, Verdict]) -> State:
        holding, changed = split_by_code(verdicts.values(), self.code)
        by_people = [each for each in holding if not each.model_labelled]
        claims = in_order(Pool.of(self.members, labels_of(by_people)))
        cases = [Case(self.id_of(each.spot), each.spot, set(each.spots), each.findings) for each in claims]
        decided = {
            each.id: Case(each.id, each.spot(), claimed, self._findings(claimed), each)
            for each in by_people
            for claimed in [set(map(each.spot, each.claimed))]
        }
        by_spot = {spot: case for case in (*decided.values(), *cases) for spot in case.claimed}
        for each in holding:
            for case in filter(None, map(by_spot.get, each.spots) if each.model_labelled else ()):
                case.earlier += [each] * (each not in case.earlier)
        returned = []
        for each in changed:
            near = [case for case in cases if case.id == each.id or is_near(case.spot, each.spot())]
            if near:
                min(near, key=lambda case: abs(case.spot.line - each.bug.line)).earlier.append(each)
            elif not each.model_labelled:
                returned.append(Case(each.id, each.spot(), set(), earlier=[each]))
        return State(holding, {case.id: case for case in (*returned, *cases)}, decided, by_spot)

    def _findings(self, spots: Iterable[Spot]) -> list[Finding]:
        return [found for spot in spots for each in self.members for found in each.findings.get(spot, ())]

    def _mark(self, spot: Spot) -> Mark:
        anchor = self.code.anchor(spot.place, spot.line) if self.code else NO_CODE
        return Mark(line=spot.line, kind=spot.kind, anchor=anchor)

    def id_of(self, spot: Spot) -> str:
        """It stays when the code moves, and changes when the code does."""
        anchor = self._mark(spot).anchor
        digest = fingerprint(spot.place, spot.kind, spot.line if anchor == NO_CODE else anchor, length=8)
        words = re.findall(r"[A-Za-z0-9]+", f"{spot.kind[:30]} {PurePosixPath(spot.place).stem[:30]}")
        return "-".join([*(words or ["claim"]), digest])
