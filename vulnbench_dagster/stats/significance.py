"""Tests of whether two detectors differ on the same cases."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vulnbench_dagster.stats.intervals import gain, is_clustered
from vulnbench_dagster.stats.items import Item
from vulnbench_dagster.stats.metrics import BY_CATEGORY, Array
from vulnbench_dagster.stats.resample import SEED, Tally

ALPHA = 0.05
SWAPS = 10_000
_FIRST_SWAPS = 1000
_MOST_LISTED = 2000
# After the first swaps, a p-value outside these is too far from ALPHA for more to change a verdict.
_PLAINLY_CHANCE, _PLAINLY_NOT = 0.2, 1e-6


def mcnemar(only_a: int, only_b: int) -> float:
    """Exact and two-sided, from the numbers of cases that only one side has right."""
    flips = only_a + only_b
    ways = tail = 1
    for heads in range(min(only_a, only_b)):
        ways = ways * (flips - heads) // (heads + 1)
        tail += ways
    return min(1.0, 2 * tail / (1 << flips))


def permutation_test(items: Sequence[Item], metric: str) -> float:
    """How often two sides that trade outcomes at random differ in the metric as much as these do.

    McNemar's test is this one for accuracy. It would take a detector that finds more for the better
    one, however many strays it raises. It is exact where there are few ways to trade.
    """
    tally = Tally(items, stratified=metric == BY_CATEGORY)
    if math.isnan(observed := abs(float(gain(metric, tally.counts)))):
        return 1.0
    start, steps, sizes = _trades(tally, clustered=is_clustered(items))

    def gaps(traded: NDArray[Any]) -> Array:
        return np.abs(gain(metric, start + np.einsum("nk,k...->n...", traded.astype(float), steps)))

    def is_extreme(chance: Array) -> Any:
        # An undefined resample counts as extreme; the margin absorbs rounding in an exact tie.
        return ~(chance < observed - 1e-9)

    if math.prod(size + 1 for size in sizes) <= _MOST_LISTED:
        every_way: Any = np.indices([size + 1 for size in sizes]).reshape(len(sizes), -1).T if sizes else [[]]
        odds = [[math.comb(size, k) / 2**size for k in range(size + 1)] for size in sizes]
        weights = reduce(np.multiply.outer, odds, np.ones(1)).ravel()
        return float(weights[is_extreme(gaps(np.asarray(every_way)))].sum() / weights.sum())
    for swaps in (_FIRST_SWAPS, SWAPS):
        chance = gaps(np.random.default_rng(SEED).binomial(sizes, 0.5, (swaps, len(sizes))))
        p_value = float(1 + (extreme := is_extreme(chance).sum())) / (1 + swaps)
        if not extreme:
            # Hoeffding's bound goes on below 1 / swaps, which Holm's correction for hundreds needs.
            p_value = min(p_value, 2 * math.exp(-(observed**2) / (2 * np.mean(chance**2) + 1e-300)))
        if not _PLAINLY_NOT < p_value < _PLAINLY_CHANCE:
            break
    return p_value


def _trades(tally: Tally, *, clustered: bool) -> tuple[Array, Array, list[int]]:
    """The counts to start from, what each kind of trade adds to them, and how many can be made of it.

    Trades that undo each other are one kind, counted from the state in which all lean the same way.
    """
    shapes, numbers = tally.parts(clustered=clustered)
    changes = (shapes[:, ::-1] - shapes).reshape(len(shapes), -1).round(14)
    start, sizes = tally.counts.copy(), Counter[tuple[float, ...]]()
    for change, number in zip(map(tuple, changes.tolist()), numbers, strict=True):
        if (back := tuple(-each for each in change)) > change:
            start += number * np.reshape(change, start.shape)
        if any(change):
            sizes[max(change, back)] += number
    kinds = sorted(sizes)
    return start, np.reshape(kinds, (len(kinds), *start.shape)), [sizes[kind] for kind in kinds]


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false claim among them is at most the level they are read at."""
    adjusted = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = floor
    return adjusted
