"""All detectors' findings on one target, merged into claims."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from vulnbench_dagster.core.claims import Spot
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.scoring.claims import decided, is_near


@dataclass(frozen=True, eq=False)
class Member:
    """One evaluation in the pool."""

    name: str
    evaluation: Evaluation
    findings: dict[Spot, list[Finding]]


@dataclass
class Claim:
    """Spots of one class, close together. No member has two of them, since it would mean two bugs."""

    spots: dict[Spot, set[Member]] = field(default_factory=dict)

    @property
    def members(self) -> frozenset[Member]:
        return frozenset().union(*self.spots.values())

    @property
    def spot(self) -> Spot:
        """The one that most members name."""
        return min(self.spots, key=lambda spot: (-len(self.spots[spot]), spot))

    @property
    def findings(self) -> list[Finding]:
        return [found for spot, who in self.spots.items() for each in who for found in each.findings[spot]]


@dataclass(frozen=True)
class Pool:
    members: Sequence[Member]
    labels: Sequence[Label]
    flagged: dict[str, Counter[Member]]
    """Who made the claim that each label settles, and how often, by its id."""
    open: list[Claim]

    @classmethod
    def of(cls, members: Sequence[Member], labels: Sequence[Label]) -> "Pool":
        flagged: dict[str, Counter[Member]] = defaultdict(Counter)
        unsettled = defaultdict(set)
        for member in members:
            settled = decided(member.findings, labels)
            for spot in member.findings:
                if spot in settled:
                    flagged[settled[spot].label_id][member] += 1
                else:
                    unsettled[spot].add(member)
        return cls(members, labels, dict(flagged), list(_merged(unsettled)))

    @property
    def undecided(self) -> list[frozenset[Member]]:
        """Who made each claim that is open or unsure."""
        unsure = (label.label_id for label in self.labels if label.details["non_scoring"])
        return [
            *(each.members for each in self.open),
            *(frozenset(self.flagged.get(id, ())) for id in unsure),
        ]

    def counts(self, member: Member) -> tuple[int, int, int, int, int]:
        """TP, FP and FN; then its own undecided claims, and those of others."""
        rows = [
            (label.vulnerable, self.flagged.get(label.label_id, Counter())[member])
            for label in self.labels
            if not label.details["non_scoring"] and _in_scope(member, label.file)
        ]
        tp, undecided = sum(is_real and times > 0 for is_real, times in rows), self.undecided
        own = sum(member in who for who in undecided)
        return tp, sum(times for _, times in rows) - tp, rows.count((True, 0)), own, len(undecided) - own


def _in_scope(member: Member, file: str | None) -> bool:
    return member.evaluation.scope is None or file in member.evaluation.scope


def _merged(spots: dict[Spot, set[Member]]) -> Iterator[Claim]:
    by_class = defaultdict(list)
    for spot in sorted(spots):
        by_class[spot.place, spot.kind].append(spot)
    for group in by_class.values():
        yield from _nearest_first(group, spots)


def _nearest_first(group: Sequence[Spot], spots: dict[Spot, set[Member]]) -> Iterable[Claim]:
    claims = {spot: Claim({spot: spots[spot]}) for spot in group}
    for one, other in sorted(pairwise(group), key=lambda pair: pair[1].line - pair[0].line):
        above, below = claims[one], claims[other]
        if is_near(min(above.spots), max(below.spots)) and above.members.isdisjoint(below.members):
            above.spots |= below.spots
            claims |= dict.fromkeys(below.spots, above)
    return {id(claim): claim for claim in claims.values()}.values()
