"""Boards: the contenders on one target, or on a pool of targets, ranked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from vulnbench_dagster.reports.comparison import against
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.grouping import contenders_of
from vulnbench_dagster.reports.stored import Stored, read_together
from vulnbench_dagster.stats.metrics import BY_CATEGORY

_POOLED = {"located": "applications", "audit": "audited projects"}


@dataclass(eq=False)
class Board:
    title: str
    results: list[Stored]
    members: tuple["Board", ...] = ()
    """The boards of single targets that this one pools."""

    @cached_property
    def reference(self) -> Stored:
        """The result whose labels, policy and source the others must share to be ranked."""
        return max(self.results, key=lambda each: (each.has_score, not each.stale, each.scorecard.scored_at))

    @property
    def headline(self) -> str:
        return self.reference.scorecard.headline

    @property
    def policy(self) -> str:
        return self.reference.scorecard.policy

    @cached_property
    def alike(self) -> list[Stored]:
        """The results that can be set side by side, and those that have no score to set."""
        footing = self.reference.footing
        return [
            each for each in self.results if self.members or not each.has_score or each.footing == footing
        ]

    @cached_property
    def contenders(self) -> list[Contender]:
        """Those with a rank first; within each kind, the best first."""
        return list(dict.fromkeys([*self.ranked, *self._by_score]))

    @cached_property
    def _by_score(self) -> list[Contender]:
        found = contenders_of(self.results)
        widest = {member.title: member._widest for member in self.members}
        found = [replace(each, expected=widest) for each in found]
        return sorted(found, key=lambda each: (each.value is None, -(each.value or 0)))

    @property
    def _widest(self) -> Stored:
        return max((each for each in self.alike if each.has_score), key=lambda each: each.real_bugs)

    @cached_property
    def ranked(self) -> list[Contender]:
        """Every real result on the same footing. Samples only where there is no full run."""
        alike = set(self.alike)
        sound = [each for each in self._by_score if each.score and each.is_real]
        sound = [each for each in sound if alike.issuperset(each.all_results)]
        return [each for each in sound if not each.is_sample] or sound

    @cached_property
    def tiers(self) -> list[list[Contender]]:
        """A tier runs from its leader to the last contender whose score cannot be told from the leader's."""
        tiers = []
        rest = self.ranked
        while rest:
            leader = rest[0]
            near = [each for each in rest[1:] if _overlap(leader, each)]
            tests = reversed(against(leader, near, as_ranked=True))
            end = rest.index(next((each.b for each in tests if each.verdict != "a_better"), leader)) + 1
            tiers.append(rest[:end])
            rest = rest[end:]
        return tiers

    def saw_hints(self, contender: Contender) -> bool:
        """Whether its model read the code as it is, while another here had it blinded."""
        return contender.uses_model and contender.is_real and not contender.is_blinded and self._has_blinded

    @cached_property
    def _has_blinded(self) -> bool:
        return any(each.uses_model and each.is_real and each.is_blinded for each in self.contenders)

    def tier_of(self, contender: Contender) -> list[Contender]:
        return self._places.get(contender, (None, []))[1]

    def rank(self, contender: Contender) -> int | None:
        return self._places.get(contender, (None, []))[0]

    @cached_property
    def _places(self) -> dict[Contender, tuple[int, list[Contender]]]:
        ranks = accumulate(map(len, self.tiers), initial=1)
        return {each: (rank, tier) for tier, rank in zip(self.tiers, ranks, strict=False) for each in tier}


def boards_of(results: Iterable[Stored]) -> list[Board]:
    """One for each target."""
    groups = defaultdict(list)
    for each in read_together(list(results)):
        groups[each.evaluation.target].append(each)
    return [Board(target, groups[target]) for target in sorted(groups)]


def pools_of(boards: Iterable[Board]) -> list[Board]:
    """Boards of the targets of one family and policy on which the same detectors were tried."""
    groups = defaultdict(list)
    for board in boards:
        if board.headline != BY_CATEGORY and board.reference.has_score:
            groups[board.reference.scorecard.family, board.policy].append(board)
    pools = [
        Board(
            f"{len(members)} {_POOLED.get(family, 'targets')}, pooled",
            [each for member in members for each in member.alike],
            members,
        )
        for (family, _), group in groups.items()
        for members in _tried_together(group)
    ]
    titles = [pool.title for pool in pools]
    for pool in pools:
        if titles.count(pool.title) > 1:
            pool.title += f" ({pool.members[0].title} to {pool.members[-1].title})"
    return pools


def _tried_together(boards: Sequence[Board]) -> Iterator[tuple[Board, ...]]:
    """A target that few detectors met would count against all the others, so it joins no pool of theirs."""
    while True:
        tried = [each.results for each in contenders_of(each for board in boards for each in board.alike)]
        several = [targets for targets in tried if len(targets) > 1]
        met = Counter(target for targets in several for target in targets)
        members = tuple(board for board in boards if 3 * met[board.title] > max(met.values(), default=0))
        if len(members) < 2:
            return
        yield members
        boards = [board for board in boards if board not in members]


def _overlap(leader: Contender, other: Contender) -> bool:
    """Two whose intervals lie apart need no test."""
    return bool(leader.score and other.score and other.score.high >= leader.score.low)
