"""Lines up the matches of one or more scorecards, so that each label and stray alarm is one row."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.scorecard import Match

COUNTED = ("TP", "FP", "FN", "TN")
# As far as a finding may lie from a label's lines and still match it.
SAME_PLACE_LINES = 10


class Item(NamedTuple):
    """A label, or a stray: an alarm that fits no label."""

    label_id: str | None
    category: str | None
    cluster: str | None
    """The case, app or project whose items tend to go right or wrong together."""
    outcomes: tuple[str | None, ...]
    """One for each side. A side that did not raise a stray has None."""

    @property
    def vulnerable(self) -> bool:
        return self.outcomes[0] in ("TP", "FN")

    def flagged(self, side: int) -> bool:
        return self.outcomes[side] in ("TP", "FP")

    def correct(self, side: int) -> bool:
        return self.flagged(side) == self.vulnerable


class Side(NamedTuple):
    matches: Sequence[Match]
    findings: Sequence[Finding] = ()
    """Without them, no stray of this side is taken for the same as another side's."""


def line_up(sides: Sequence[Side]) -> list[Item]:
    """The labels that every side was scored on, then the strays."""
    labelled, strays = zip(*(_split(side.matches) for side in sides), strict=True)
    shared = sorted(set(labelled[0]).intersection(*labelled[1:]))
    items = [
        Item(key, row.category, row.case_id, tuple([rows[key].outcome for rows in labelled]))
        for key in shared
        for row in [labelled[0][key]]
    ]
    return items + _pair_strays(sides, strays)


def _split(matches: Sequence[Match]) -> tuple[dict[str, Match], list[Match]]:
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


def _pair_strays(sides: Sequence[Side], strays: Sequence[list[Match]]) -> list[Item]:
    """Strays of different sides are one item when they name the same class at the same place."""
    by_place: dict[object, list[tuple[int, int, Match]]] = defaultdict(list)
    for index, (side, rows) in enumerate(zip(sides, strays, strict=True)):
        for number, row in enumerate(rows):
            if side.findings and row.finding_index is not None:
                found = side.findings[row.finding_index]
                place = (row.case_id, found.file, found.url, found.contract, found.function, row.category)
                by_place[place].append((found.line or 0, index, row))
            else:
                by_place[index, number].append((0, index, row))

    items = []
    for alarms in by_place.values():
        groups: list[tuple[int, Match, set[int]]] = []
        for line, index, row in sorted(alarms, key=lambda alarm: alarm[:2]):
            near = (who for first, _, who in groups if index not in who and line - first <= SAME_PLACE_LINES)
            if raised_by := next(near, None):
                raised_by.add(index)
            else:
                groups.append((line, row, {index}))
        items += [
            Item(
                None, row.category, row.case_id, tuple("FP" if i in who else None for i in range(len(sides)))
            )
            for _, row, who in groups
        ]
    return items
