"""The file of verdicts on a target's claims, and the labels that they make."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from vulnbench_dagster.core.claims import ENDPOINT, Decision, Spot
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.corpora.anchors import NO_CODE, Code
from vulnbench_dagster.plumbing.json_lines import read_records, write_records

HEADING = "vulnbench_verdicts"


class Mark(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    line: int = Field(0, ge=0)
    kind: str = Field(min_length=1)
    anchor: str = NO_CODE


class Verdict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    id: str = Field(min_length=1)
    verdict: Decision
    place: str
    bug: Mark
    """Where the bug is and of which class, after any correction."""
    claimed: tuple[Mark, ...] = ()
    """What the detectors said. Empty for a bug that a person added."""
    apart: tuple[Mark, ...] = ()
    """Other claims close by, which this verdict is not about."""
    note: str = ""
    by: str
    at: AwareDatetime
    model_labelled: bool = False

    def spot(self, mark: Mark | None = None) -> Spot:
        return Spot(self.place, (mark or self.bug).line, (mark or self.bug).kind)

    @property
    def spots(self) -> set[Spot]:
        return set(map(self.spot, self.claimed or [self.bug]))

    def followed(self, code: Code) -> "Verdict | None":
        """At the lines where its code is now. None when that has changed."""
        every = (self.bug, *self.claimed, *self.apart)
        if all(code.anchor(self.place, mark.line) == mark.anchor for mark in every):
            return self
        found = {mark: code.find(self.place, mark.line, mark.anchor) for mark in every}
        moved = {mark: mark.model_copy(update={"line": now[1]}) for mark, now in found.items() if now}
        if not (place := found[self.bug]) or not moved.keys() >= set(self.claimed):
            return None
        marks = {
            name: tuple(moved[each] for each in getattr(self, name) if each in moved)
            for name in ("claimed", "apart")
        }
        return self.model_copy(update={"place": place[0], "bug": moved[self.bug], **marks})


def read_verdicts(path: Path) -> list[Verdict]:
    """Oldest first. A merge in git may have left two on one claim: a person's stands, and then the later."""
    found = sorted(read_records(path, HEADING, Verdict), key=lambda each: (not each.model_labelled, each.at))
    return sorted({each.id: each for each in found}.values(), key=lambda each: (each.at, each.id))


def write_verdicts(path: Path, verdicts: Iterable[Verdict]) -> None:
    write_records(path, HEADING, sorted(verdicts, key=lambda each: (each.spot(), each.id)))


def split_by_code(verdicts: Iterable[Verdict], code: Code | None) -> tuple[list[Verdict], list[Verdict]]:
    """Those that hold, at today's lines, and those whose code has changed."""
    followed = [(each, each.followed(code) if code else each) for each in verdicts]
    return [now for _, now in followed if now], [before for before, now in followed if not now]


def labels_of(verdicts: Sequence[Verdict]) -> list[Label]:
    """Real verdicts that name one line and one class are one bug. A model's gives way to a person's."""
    decided = {spot for each in verdicts if not each.model_labelled for spot in each.spots}
    groups = defaultdict(list)
    for each in verdicts:
        if not (each.model_labelled and each.spots & decided):
            groups[(each.spot(), each.model_labelled) if each.verdict == "real" else each.id].append(each)
    return [_label(group) for group in groups.values()]


def _label(group: Sequence[Verdict]) -> Label:
    first, bug = group[0], group[0].spot()
    spots = sorted({spot for each in group for spot in each.spots})
    is_endpoint = bug.place.startswith(ENDPOINT)
    return Label(
        label_id=first.id,
        vulnerable=first.verdict == "real",
        category=bug.kind,
        cwes=tuple(dict.fromkeys(filter(None, (each.cwe for each in (bug, *spots))))),
        file=None if is_endpoint else bug.place or None,
        line=bug.line or None,
        url=bug.place.removeprefix(ENDPOINT) if is_endpoint else None,
        description=first.note or None,
        details={
            "bug": bug,
            "spots": spots,
            "apart": sorted({each.spot(mark) for each in group for mark in each.apart}),
            "non_scoring": first.verdict == "unsure",
            "model_labelled": first.model_labelled,
        },
    )
