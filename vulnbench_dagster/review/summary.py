"""How far a review has come, and how far the detectors overlap."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from vulnbench_dagster.llm.session import total
from vulnbench_dagster.review.pool import Member, Pool
from vulnbench_dagster.scoring.claims import f1_bounds
from vulnbench_dagster.scoring.metrics import ratio


@dataclass(frozen=True)
class Share:
    """One detector's part in the pool. A claim is its own when any of its repeats makes it."""

    detector: str
    findings: float
    cost_usd: float | None
    claims: int
    alone: int
    """Claims that no other detector makes."""
    shared: dict[str, int]
    """Claims in common with each other detector."""
    reviewed: float | None
    f1_least: float
    """With its own undecided claims false, and all others real."""
    f1_most: float


def shares_of(pool: Pool) -> list[Share]:
    repeats = defaultdict(list)
    for member in pool.members:
        repeats[member.name].append(member)
    makers = (*pool.flagged.values(), *(claim.members for claim in pool.open))
    claims = [{member.name for member in who} for who in makers]
    undecided = [{member.name for member in who} for who in pool.undecided]

    def share(name: str, members: list[Member]) -> Share:
        own, cost = (
            [who for who in claims if name in who],
            total(each.evaluation.cost_usd for each in members),
        )
        bounds = [f1_bounds(*pool.counts(each)) for each in members]
        return Share(
            detector=name,
            findings=fmean(each.evaluation.n_findings or 0 for each in members),
            cost_usd=cost and cost / len(members),
            claims=len(own),
            alone=own.count({name}),
            shared={other: sum(other in who for who in own) for other in repeats if other != name},
            reviewed=ratio(len(own) - sum(name in who for who in undecided), len(own)),
            f1_least=fmean(least or 0 for least, _ in bounds),
            f1_most=fmean(most or 0 for _, most in bounds),
        )

    return [share(name, members) for name, members in repeats.items()]


def is_settled(shares: Sequence[Share]) -> bool:
    """Whether no verdict on an undecided claim can reverse two detectors."""
    ranges = sorted((each.f1_least, each.f1_most) for each in shares)
    return all(below[1] <= above[0] for below, above in pairwise(ranges))
