"""Tests of whether two detectors differ on the same cases."""

import math
from collections.abc import Sequence

import numpy as np

from vulnbench_dagster.stats.intervals import gain, is_clustered
from vulnbench_dagster.stats.items import Item
from vulnbench_dagster.stats.metrics import BY_CATEGORY
from vulnbench_dagster.stats.resample import Tally

ALPHA = 0.05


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
    one, however many strays it raises.
    """
    tally = Tally(items, stratified=metric == BY_CATEGORY)
    if math.isnan(observed := abs(float(gain(metric, tally.counts)))):
        return 1.0
    chance = np.abs(gain(metric, tally.swapped(clustered=is_clustered(items))))
    # An undefined resample counts as extreme; the margin absorbs rounding in an exact tie.
    return float(1 + (~(chance < observed - 1e-12)).sum()) / (1 + len(chance))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false claim among them is at most the level they are read at."""
    adjusted = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = floor
    return adjusted
