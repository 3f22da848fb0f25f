"""Lines up the matches of several detectors, so that each label and each stray alarm is one row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.scorecard import Match

COUNTED = ("TP", "FP", "FN", "TN")
# As far as a finding may lie from a label's lines and still match it.
SAME_PLACE_LINES = 10

Kind = Literal["real", "safe", "stray"]


class Item(NamedTuple):
    """A real bug, a safe look-alike, or a stray: an alarm that fits no label."""

    kind: Kind
    flags: tuple[float, ...]
    """For each side, the share of its repeats that flagged the item."""
    category: str | None = None
    cluster: str | None = None
    """The case, app or project whose items tend to go right or wrong together."""
    label_id: str | None = None
    case: str | None = None
    """In a pool, whose clusters are targets: the cluster that it has within its target, if any."""
    weight: float = 1.0
    """In a sample that is out of proportion: how many cases of the suite it stands for."""

    def flagged(self, side: int) -> bool:
        return self.flags[side] > 0.5

    def correct(self, side: int) -> bool:
        return self.flagged(side) == (self.kind == "real")


class Run(NamedTuple):
    matches: Sequence[Match]
    findings: Sequence[Finding] = ()
    """Without them, no stray of this run is taken for the same as another run's."""


def as_counted(matches: Sequence[Match], family: str) -> Sequence[Match]:
    """In an audit, all but a full match is a miss, and every other finding counts against precision."""
    if family != "audit":
        return matches
    others = [match for match in matches if match.outcome != "TP"]
    return [
        *(match for match in matches if match.outcome == "TP"),
        *(replace(match, outcome="FN") for match in others if match.label_id is not None),
        *(replace(match, outcome="FP", label_id=None) for match in others if match.finding_index is not None),
    ]


def within_targets(items: Sequence[Item]) -> list[Item]:
    """The items of a pool, for a question about these very targets and not about others like them."""
    by_case = any(item.case for item in items)
    return [
        Item(item.kind, item.flags, item.category, item.case or (str(number) if by_case else None))
        for number, item in enumerate(items)
    ]


def line_up(*sides: Sequence[Run]) -> list[Item]:
    """The labels that every run was scored on, then the strays. A side is one detector's repeats."""
    runs = [run for side in sides for run in side]
    spans = list(pairwise(accumulate(map(len, sides), initial=0)))

    @cache
    def shares(*flags: bool) -> tuple[float, ...]:
        return tuple([sum(flags[start:end]) / (end - start) for start, end in spans])

    labelled, strays = zip(*(split_matches(run.matches) for run in runs), strict=True)
    items = []
    for key in sorted(set(labelled[0]).intersection(*labelled[1:])):
        row = labelled[0][key]
        flags = shares(*[rows[key].outcome in ("TP", "FP") for rows in labelled])
        kind: Kind = "real" if row.outcome in ("TP", "FN") else "safe"
        items.append(Item(kind, flags, row.category, row.case_id, key))
    for row, raised_by in _same_strays(runs, strays):
        flags = shares(*[index in raised_by for index in range(len(runs))])
        items.append(Item("stray", flags, row.category, row.case_id))
    return items


def split_matches(matches: Sequence[Match]) -> tuple[dict[str, Match], list[Match]]:
    labelled: dict[str, Match] = {}
    strays = []
    for match in matches:
        if match.outcome not in COUNTED:
            continue
        if match.label_id is None or match.label_id in labelled:
            strays.append(match)
        else:
            labelled[match.label_id] = match
    return labelled, strays


def _same_strays(runs: Sequence[Run], strays: Sequence[list[Match]]) -> Iterator[tuple[Match, set[int]]]:
    """Strays of different runs are one item when they name the same class at the same place."""
    by_place: dict[object, list[tuple[int, int, Match]]] = defaultdict(list)
    for index, (run, rows) in enumerate(zip(runs, strays, strict=True)):
        for row in rows:
            if len(runs) == 1 or not run.findings or row.finding_index is None:
                yield row, {index}
                continue
            found = run.findings[row.finding_index]
            place = (row.case_id, found.file, found.url, found.contract, found.function, row.category)
            by_place[place].append((found.line or 0, index, row))

    for alarms in by_place.values():
        groups: list[tuple[int, Match, set[int]]] = []
        for line, index, row in sorted(alarms, key=lambda alarm: alarm[:2]):
            near = (who for first, _, who in groups if index not in who and line - first <= SAME_PLACE_LINES)
            if raised_by := next(near, None):
                raised_by.add(index)
            else:
                groups.append((line, row, {index}))
        yield from ((row, who) for _, row, who in groups)
