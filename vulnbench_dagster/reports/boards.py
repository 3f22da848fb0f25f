"""Boards: contenders that were scored on the same labels under the same policy, ranked honestly."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from vulnbench_dagster.reports.comparison import against
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.grouping import contenders_of
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.stats.intervals import FEWEST_CLUSTERS
from vulnbench_dagster.stats.metrics import BY_CATEGORY

_POOLED = {"located": "applications", "audit": "audited projects"}


@dataclass(eq=False)
class Board:
    title: str
    results: list[Stored]
    members: tuple["Board", ...] = ()
    """The boards of single targets that this one pools."""

    @property
    def headline(self) -> str:
        return self.results[0].scorecard.headline

    @property
    def policy(self) -> str:
        return self.results[0].scorecard.policy

    @cached_property
    def contenders(self) -> list[Contender]:
        """Those with a rank first; within each kind, the best first."""
        return self.ranked + [each for each in self._by_score if each not in self.ranked]

    @cached_property
    def _by_score(self) -> list[Contender]:
        return sorted(contenders_of(self.results), key=lambda each: (not each.score, -(each.score or [0])[0]))

    @cached_property
    def ranked(self) -> list[Contender]:
        """Complete, real runs of the most targets. Samples only where there is no full run."""
        sound = [each for each in self._by_score if each.score and each.status == "complete" and each.is_real]
        sound = [each for each in sound if not each.is_sample] or sound
        widest = max((set(each.scored) for each in sound), key=len, default=set())
        return [each for each in sound if set(each.scored) == widest]

    @cached_property
    def tiers(self) -> list[list[Contender]]:
        """A tier runs from its leader to the last contender that cannot be told from it."""
        tiers = []
        rest = self.ranked
        while rest:
            leader = rest[0]
            near = [each for each in rest[1:] if _overlap(leader, each)]
            tied = (each.b for each in reversed(against(leader, near)) if each.verdict != "a_better")
            end = rest.index(next(tied, leader)) + 1
            tiers.append(rest[:end])
            rest = rest[end:]
        return tiers

    def saw_hints(self, contender: Contender) -> bool:
        """Whether its model read the code as it is, while another here had it blinded."""
        run = [each for each in self.contenders if each.evaluation.model and not each.evaluation.is_mock]
        return contender in run and not contender.is_blinded and any(each.is_blinded for each in run)

    def rank(self, contender: Contender) -> str:
        """`2`, `=1` for a tie, or nothing."""
        for tier in self.tiers:
            if contender in tier:
                return f"{'=' * (len(tier) > 1)}{self.ranked.index(tier[0]) + 1}"
        return ""


def boards_of(results: Iterable[Stored]) -> list[Board]:
    """One for each target, version of its labels and policy; the one scored last comes last."""
    groups: dict[tuple[str, str, str], list[Stored]] = defaultdict(list)
    for each in sorted(results, key=lambda each: each.scorecard.scored_at, reverse=True):
        groups[each.footing].append(each)
    boards = [Board(target, group) for (target, _, _), group in reversed(groups.items())]
    return sorted(boards, key=lambda board: board.title)


def pools_of(boards: Iterable[Board]) -> list[Board]:
    """For each family and policy, a board of the detectors that were run on enough apps or projects."""
    groups: dict[tuple[str, str], dict[str, Board]] = defaultdict(dict)
    for board in boards:
        if board.headline != BY_CATEGORY:
            groups[board.results[0].scorecard.family, board.policy][board.title] = board
    pools = []
    for (family, _), members in groups.items():
        contenders = contenders_of(each for member in members.values() for each in member.results)
        results = [
            result
            for each in contenders
            if len(each.scored) >= FEWEST_CLUSTERS
            for result in each.all_results
        ]
        if targets := sorted({each.evaluation.target for each in results}):
            title = f"{len(targets)} {_POOLED.get(family, 'targets')}, pooled"
            pools.append(Board(title, results, tuple(members[target] for target in targets)))
    return pools


def _overlap(leader: Contender, other: Contender) -> bool:
    """Two whose intervals lie apart need no test."""
    return bool(leader.score and other.score and other.score.high >= leader.score.low)
