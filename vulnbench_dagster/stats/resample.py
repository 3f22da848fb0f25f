"""Seeded resamples of items. Items that ended alike are drawn together, so time does not grow with them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from vulnbench_dagster.stats.items import Item, Kind
from vulnbench_dagster.stats.metrics import Array

SEED = 42
RESAMPLES = 2000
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
        self.categories = sorted({category for category, _ in self._sizes})
        self._sorts = sorted(self._sizes)
        self._ones = np.zeros((len(self._sorts), self._sides, len(self.categories), 4))
        places = [self.categories.index(category) for category, _ in self._sorts]
        self._ones[np.arange(len(places)), :, places] = [_outcomes(ending) for _, ending in self._sorts]
        self.counts: Array = self._totals([self._sizes])[0]

    def _sort(self, item: Item) -> tuple[str, Ending]:
        return (item.category or "") if self._stratified else "", (item.kind, item.flags)

    def _totals(self, groups: Iterable[Counter[tuple[str, Ending]]]) -> Array:
        sizes = np.array([[group[sort] for sort in self._sorts] for group in groups], dtype=float)
        return np.asarray(np.einsum("gk,k...->g...", sizes, self._ones))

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
            drawn[:, :, self.categories.index(category)] += np.tensordot(draws, shapes, 1)
        return drawn

    @cached_property
    def clusters(self) -> Array:
        """Counts of each cluster."""
        sizes: dict[str | None, Counter[tuple[str, Ending]]] = defaultdict(Counter)
        for item in self._items:
            sizes[item.cluster][self._sort(item)] += 1
        return self._totals(sizes.values())

    def bootstrap_clusters(self) -> Array:
        """Counts of `RESAMPLES` resamples of whole clusters."""
        shapes, sizes = np.unique(self.clusters, axis=0, return_counts=True)
        draws = _draw(np.random.default_rng(SEED), len(self.clusters), sizes.astype(float))
        return np.tensordot(draws, shapes, 1)

    def parts(self, *, clustered: bool) -> tuple[Array, list[int]]:
        """The counts of each cluster, or of each sort of item, and how many there are of it."""
        if clustered:
            return self.clusters, [1] * len(self.clusters)
        return self._ones, [self._sizes[sort] for sort in self._sorts]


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
