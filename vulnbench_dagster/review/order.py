"""Puts first the claims whose verdicts would change the ranking most."""

from collections import Counter, defaultdict
from itertools import combinations

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.review.pool import Claim, Member, Pool

# A gap in F1 at which two detectors count half as much as two that are level.
_CLOSE = 0.05
# How fast a group loses weight. With 1, a small detector is nearly half reviewed before a large one is begun,
# and the scores on the way favour it.
_FADING = 8


def in_order(pool: Pool) -> list[Claim]:
    """Claims that the same members make are worth the same, so such groups are served in turn.

    Each group loses weight as it is reviewed, and its claims come in the order of their hashes. What has been
    reviewed at any time is then a fair sample of each, and not one tool's or one folder's findings.
    """
    groups = defaultdict(list)
    for claim in sorted(pool.open, key=lambda claim: fingerprint(claim.spot)):
        groups[claim.members].append(claim)
    done = Counter(map(frozenset, pool.flagged.values()))
    expected = {each: _expected(pool, each) for each in pool.members if not each.evaluation.is_mock}
    ranked = []
    for who, claims in groups.items():
        worth = _worth(who, expected)
        for place, claim in enumerate(claims):
            left = (len(claims) - place) / (len(claims) + done[who])
            ranked.append(((-worth * left**_FADING, -len(who), -left, claim.spot), claim))
    return [claim for _, claim in sorted(ranked, key=lambda each: each[0])]


def _expected(pool: Pool, member: Member) -> tuple[float, float]:
    """Its F1 and the denominator of that, if half of the undecided claims are real."""
    tp, fp, fn, own, others = pool.counts(member)
    size = max(2 * tp + fp + fn + 1.5 * own + 0.5 * others, 1)
    return (2 * tp + own) / size, size


def _worth(who: frozenset[Member], expected: dict[Member, tuple[float, float]]) -> float:
    """How far the verdict moves the gap between each two detectors. Close pairs weigh more."""
    swing = {each: (2 * (each in who) - f1) / size for each, (f1, size) in expected.items()}
    return sum(
        abs(swing[a] - swing[b]) / (_CLOSE + abs(expected[a][0] - expected[b][0]))
        for a, b in combinations(expected, 2)
        if a.name != b.name
    )
