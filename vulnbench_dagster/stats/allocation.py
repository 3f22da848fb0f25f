"""Samples of a suite that hold more of the cases whose outcome varies, and what they say of the whole.

A stratum is the real or the safe cases of one category. Arrays of strata have the shape (category, 2), real
ones first.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.stats.intervals import Estimate, Z, estimate
from vulnbench_dagster.stats.items import Item
from vulnbench_dagster.stats.metrics import NAMES, Array, bounds, evaluate

T = TypeVar("T", float, Array)

# A stratum whose first cases all ended alike may still vary, so each gets imagined cases of both endings.
# With fewer, a lucky start would end a stratum's growth, and good detectors would look better than they are.
_IMAGINED_TO_ALLOCATE = 6.0
_IMAGINED_TO_ESTIMATE = 0.3
_STEP = 1e-3


def allocated(
    total: int, taken: Sequence[int], flagged: Sequence[int], available: Sequence[int]
) -> list[int]:
    """Each stratum's size in a sample of `total` that holds the one taken (Neyman's allocation).

    All strata weigh the same in the OWASP score, so each case goes where it takes most off the variance.
    """
    sizes = list(taken)
    rates = [_smoothed(hits, size, _IMAGINED_TO_ALLOCATE) for hits, size in zip(flagged, taken, strict=True)]

    def offer(index: int) -> tuple[float, int]:
        size, rate = sizes[index], rates[index]
        return -rate * (1 - rate) / (size * (size + 1)) if size else -math.inf, index

    offers = sorted(offer(index) for index, size in enumerate(sizes) if size < available[index])
    for _ in range(min(total, sum(available)) - sum(sizes)):
        _, index = heapq.heappop(offers)
        sizes[index] += 1
        if sizes[index] < available[index]:
            heapq.heappush(offers, offer(index))
    return sizes


def weighed(items: Sequence[Item], suite: Sequence[Label]) -> list[Item]:
    """The cases of a sample, each standing for its share of its stratum in the suite."""
    available = Counter((each.category, "real" if each.vulnerable else "safe") for each in suite)
    taken = Counter((item.category, item.kind) for item in items)
    return [
        item._replace(weight=available[item.category, item.kind] / taken[item.category, item.kind])
        for item in items
    ]


def estimate_weighed(items: Sequence[Item], metrics: Iterable[str]) -> dict[str, Estimate]:
    """As `estimate`, but for the whole suite where items stand for more than themselves."""
    if all(item.weight == 1 for item in items):
        return estimate(items, metrics)
    rows = {name: row for row, name in enumerate(dict.fromkeys(item.category for item in items))}
    flagged, taken, available = np.zeros((3, len(rows), 2))
    for item in items:
        stratum = rows[item.category], int(item.kind != "real")
        flagged[stratum] += item.flags[0]
        taken[stratum] += 1
        available[stratum] += item.weight
    return of_whole(flagged, taken, available.round(), (name for name in metrics if name in NAMES))


def of_whole(flagged: Array, taken: Array, available: Array, metrics: Iterable[str]) -> dict[str, Estimate]:
    """Each defined metric on the whole suite. A stratum counts as in the suite, whatever its share here."""
    seen = np.maximum(taken, 1)
    rates, smooth = flagged / seen, _smoothed(flagged, taken, _IMAGINED_TO_ESTIMATE)
    variances = smooth * (1 - smooth) / np.maximum(taken - 1, 1) * (1 - taken / np.maximum(available, 1))
    whole = np.where(taken > 0, available, 0)
    # The strata are independent, so the effects of moving each by its standard error add up in squares.
    moves = np.diag(np.sqrt(variances).ravel()).reshape(-1, *rates.shape)
    estimates = {}
    for metric in metrics:
        if not math.isnan(value := float(evaluate(metric, _counts(rates, whole)))):
            up, down = (evaluate(metric, _counts(rates + sign * _STEP * moves, whole)) for sign in (1, -1))
            margin = Z * math.sqrt(np.nansum(((up - down) / (2 * _STEP)) ** 2))
            floor, ceiling = bounds(metric)
            estimates[metric] = Estimate(value, max(value - margin, floor), min(value + margin, ceiling))
    return estimates


def _smoothed(hits: T, size: T, imagined: float) -> T:
    return (hits + imagined) / (size + 2 * imagined)


def _counts(rates: Array, sizes: Array) -> Array:
    return np.concatenate([rates * sizes, (1 - rates) * sizes], axis=-1)
