"""Seeded resamples of items. Items that ended alike are drawn together, so time does not grow with them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np

from vulnbench_dagster.stats.items import Item, Kind
from vulnbench_dagster.stats.metrics import Array

SEED = 42
RESAMPLES = 2000
SWAPS = 10_000
# A plain bootstrap of cases that all went right has no width. So each possible ending gets a share
# of one imagined item, in the manner of Price and Bonett's interval for a sum of proportions.
IMAGINED = 1.0

Ending = tuple[Kind, tuple[float, ...]]


class Tally:
    """Counts of items, with the shape (side, category, outcome).

    Stratified, each category keeps its number of real and of safe cases in every resample.
    Otherwise there is one category.
    """

    def __init__(self, items: Sequence[Item], *, stratified: bool) -> None:
        self._items = items
        self._stratified = stratified
        self._sides = len(items[0].flags)
        self._sizes = Counter(map(self._sort, items))
        self._categories = sorted({category for category, _ in self._sizes})
        self._ones = {sort: self._one(*sort) for sort in sorted(self._sizes)}
        self.counts: Array = self._total(self._sizes)

    def _sort(self, item: Item) -> tuple[str, Ending]:
        return (item.category or "") if self._stratified else "", (item.kind, item.flags)

    def _one(self, category: str, ending: Ending) -> Array:
        counts = np.zeros((self._sides, len(self._categories), 4))
        counts[:, self._categories.index(category)] = _outcomes(ending)
        return counts

    def _total(self, sizes: Counter[tuple[str, Ending]]) -> Array:
        return np.asarray(sum(size * self._ones[sort] for sort, size in sorted(sizes.items())))

    def bootstrap(self) -> Array:
        """Counts of `RESAMPLES` resamples of the items."""
        strata: dict[tuple[str, str], dict[Ending, float]] = defaultdict(dict)
        for (category, ending), size in sorted(self._sizes.items()):
            strata[category, ending[0] if self._stratified else ""][ending] = size

        random = np.random.default_rng(SEED)
        drawn = np.zeros((RESAMPLES, *self.counts.shape))
        for (category, _), weights in strata.items():
            size = int(sum(weights.values()))
            kinds: set[Kind] = {kind for kind, _ in weights}
            if not self._stratified:
                kinds.add("stray")
            for ending in product(sorted(kinds), product((0.0, 1.0), repeat=self._sides)):
                if ending[0] != "stray" or any(ending[1]):
                    weights[ending] = weights.get(ending, 0) + IMAGINED / len(strata) / self._sides
            draws = _draw(random, size, np.array(list(weights.values())))
            shapes = np.array([_outcomes(ending) for ending in weights])
            drawn[:, :, self._categories.index(category)] += np.tensordot(draws, shapes, 1)
        return drawn

    @cached_property
    def clusters(self) -> Array:
        """Counts of each cluster."""
        sizes: dict[str | None, Counter[tuple[str, Ending]]] = defaultdict(Counter)
        for item in self._items:
            sizes[item.cluster][self._sort(item)] += 1
        return np.array([self._total(cluster) for cluster in sizes.values()])

    def bootstrap_clusters(self) -> Array:
        """Counts of `RESAMPLES` resamples of whole clusters."""
        shapes, sizes = np.unique(self.clusters, axis=0, return_counts=True)
        draws = _draw(np.random.default_rng(SEED), len(self.clusters), sizes.astype(float))
        return np.tensordot(draws, shapes, 1)

    def swapped(self, *, clustered: bool) -> Array:
        """Counts of two sides that trade their outcomes on a random half of the items, or of the clusters."""
        if clustered:
            shapes, sizes = np.unique(self.clusters, axis=0, return_counts=True)
        else:
            shapes = np.array(list(self._ones.values()))
            sizes = np.array([self._sizes[sort] for sort in self._ones])
        changes = shapes[:, ::-1] - shapes
        differ = changes.any(axis=(1, 2, 3))
        trades = np.random.default_rng(SEED).binomial(sizes[differ], 0.5, (SWAPS, differ.sum()))
        return np.asarray(self.counts + np.tensordot(trades, changes[differ], 1))


def _outcomes(ending: Ending) -> list[tuple[float, float, float, float]]:
    """What one item adds to each side's TP, FP, FN and TN."""
    kind, flags = ending
    if kind == "real":
        return [(flag, 0, 1 - flag, 0) for flag in flags]
    return [(0, flag, 0, 1 - flag if kind == "safe" else 0) for flag in flags]


def _draw(random: np.random.Generator, size: int, weights: Array) -> Array:
    # Drawing all n understates the variance by (n - 1) / n, which matters in a small stratum (Rao and Wu).
    draws = max(size - 1, 1)
    return np.asarray(random.multinomial(draws, weights / weights.sum(), RESAMPLES) * (size / draws))
