"""95% intervals of a score, and of the difference between two."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vulnbench_dagster.stats.items import Item
from vulnbench_dagster.stats.metrics import BY_CATEGORY, NAMES, PROPORTIONS, Array, bounds, evaluate
from vulnbench_dagster.stats.resample import Tally

Z = 1.959964
# Fewer clusters say almost nothing about how clusters vary.
FEWEST_CLUSTERS = 5


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return max(self.value - self.low, self.high - self.value)


def wilson(successes: float, trials: float) -> Estimate:
    share = successes / trials
    centre = (successes + Z**2 / 2) / (trials + Z**2)
    half = Z * math.sqrt(trials * share * (1 - share) + Z**2 / 4) / (trials + Z**2)
    return _hull(share, [centre - half, centre + half], 0.0, 1.0)


def is_clustered(items: Sequence[Item]) -> bool:
    """Whether items fall into enough apps, projects or cases to resample those whole."""
    return FEWEST_CLUSTERS <= len({item.cluster for item in items}) < len(items)


def estimate(items: Sequence[Item], metrics: Iterable[str]) -> dict[str, Estimate]:
    """Each of the metrics that is defined on the items of one side, with its interval."""
    wanted = [metric for metric in metrics if metric in NAMES]
    if not items:
        return {}
    tally = Tally(items, stratified=BY_CATEGORY in wanted)
    drawn = tally.bootstrap()
    drawn_whole = tally.bootstrap_clusters() if is_clustered(items) else None
    estimates = {}
    for metric in wanted:
        statistic = partial(_of_first_side, metric)
        if math.isnan(value := float(statistic(tally.counts))):
            continue
        if metric in PROPORTIONS:
            ends = list(wilson(*map(float, PROPORTIONS[metric](*tally.counts[0].sum(axis=0)))))
        else:
            ends = _middle_95(statistic(drawn))
        if drawn_whole is not None:
            ends += _cluster_ends(statistic, tally, drawn_whole)
        estimates[metric] = _hull(value, ends, *bounds(metric))
    return estimates


def scores(items: Sequence[Item], metric: str) -> list[float | None]:
    """The metric of each side."""
    values = evaluate(metric, Tally(items, stratified=metric == BY_CATEGORY).counts)
    return [None if math.isnan(value) else value for value in values.tolist()]


def difference(items: Sequence[Item], metric: str) -> Estimate | None:
    """The second side's metric less the first's, on the same resamples. None where it is undefined."""
    tally = Tally(items, stratified=metric == BY_CATEGORY)
    statistic = partial(gain, metric)
    if math.isnan(value := float(statistic(tally.counts))):
        return None
    ends = _middle_95(statistic(tally.bootstrap()))
    if is_clustered(items):
        ends += _cluster_ends(statistic, tally, tally.bootstrap_clusters())
    floor, ceiling = bounds(metric)
    return _hull(value, ends, floor - ceiling, ceiling - floor)


def unpaired_difference(one: Estimate, other: Estimate) -> Estimate:
    """The first less the second, of scores on different cases. The interval is Newcombe's square-and-add."""
    value = one.value - other.value
    return Estimate(
        value,
        value - math.hypot(one.value - one.low, other.high - other.value),
        value + math.hypot(one.high - one.value, other.value - other.low),
    )


def gain(metric: str, counts: Array) -> Array:
    scores = evaluate(metric, counts)
    return scores[..., 1] - scores[..., 0]


def _of_first_side(metric: str, counts: Array) -> Array:
    return evaluate(metric, counts)[..., 0]


def _middle_95(values: Array) -> list[float]:
    """As `np.quantile` gives them, in a third of its time: a report asks some ten thousand times."""
    ordered = np.sort(values[np.isfinite(values)])
    if not (size := ordered.size):
        return []
    return list(np.interp([0.025 * (size - 1), 0.975 * (size - 1)], np.arange(size), ordered).tolist())


def _cluster_ends(statistic: Callable[[Array], Array], tally: Tally, drawn: Array) -> list[float]:
    """Percentiles are too narrow for a few clusters of unequal size: widen them from z to Student's t."""
    sizes = tally.clusters.sum(axis=(1, 2, 3))
    freedom = max(sizes.sum() ** 2 / (sizes**2).sum() - 1, 2)
    # The Cornish-Fisher series for t / z, which spares importing scipy.
    widening = 1 + (Z**2 + 1) / (4 * freedom) + (5 * Z**4 + 16 * Z**2 + 3) / (96 * freedom**2)
    value = float(statistic(tally.counts))
    return [value + widening * (end - value) for end in _middle_95(statistic(drawn))]


def _hull(value: float, ends: Sequence[float], floor: float, ceiling: float) -> Estimate:
    return Estimate(value, float(max(min([value, *ends]), floor)), float(min(max([value, *ends]), ceiling)))
