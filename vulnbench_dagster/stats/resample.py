"""Seeded resamples of items. Items that ended alike are drawn together, so time does not grow with them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np

from vulnbench_dagster.stats.items import COUNTED, Item
from vulnbench_dagster.stats.metrics import Array

SEED = 42
RESAMPLES = 2000
SWAPS = 20_000
# A plain bootstrap of cases that all went right has no width. So each possible ending gets a share
# of one imagined item, in the manner of Price and Bonett's interval for a sum of proportions.
IMAGINED = 1.0

Outcomes = tuple[str | None, ...]


class Tally:
    """Counts of items, with the shape (side, category, outcome).

    Stratified, each category keeps its number of real and of safe cases in every resample.
    Otherwise there is one category.
    """

    def __init__(self, items: Sequence[Item], *, stratified: bool) -> None:
        self._items = items
        self._stratified = stratified
        self._kinds = Counter((self._category(item), item.outcomes) for item in items)
        self._categories = sorted({category for category, _ in self._kinds})
        self._sides = len(items[0].outcomes)
        self.counts: Array = sum(n * self._one(*kind) for kind, n in self._kinds.items())  # type: ignore[assignment]

    def _category(self, item: Item) -> str:
        return (item.category or "") if self._stratified else ""

    def _one(self, category: str, outcomes: Outcomes) -> Array:
        counts = np.zeros((self._sides, len(self._categories), len(COUNTED)))
        for side, outcome in enumerate(outcomes):
            if outcome:
                counts[side, self._categories.index(category), COUNTED.index(outcome)] = 1
        return counts

    def _strata(self) -> dict[tuple[str, tuple[Outcomes, ...]], int]:
        """Each stratum's category and possible endings, with its size."""
        real: list[Outcomes] = list(product(("TP", "FN"), repeat=self._sides))
        safe: list[Outcomes] = list(product(("FP", "TN"), repeat=self._sides))
        stray: list[Outcomes] = list(product(("FP", None), repeat=self._sides))[:-1]
        seen = {outcomes for _, outcomes in self._kinds}
        if self._stratified:
            groups = [real, safe]
        else:
            has_safe = any("TN" in outcomes for outcomes in seen)
            groups = [list(dict.fromkeys(real + stray + (safe if has_safe else [])))]
        sizes = {
            (category, tuple(endings)): sum(self._kinds[category, ending] for ending in endings)
            for category in self._categories
            for endings in groups
        }
        return {stratum: size for stratum, size in sizes.items() if size}

    def bootstrap(self) -> Array:
        """Counts of `RESAMPLES` resamples of the items."""
        random = np.random.default_rng(SEED)
        strata = self._strata()
        drawn = np.zeros((RESAMPLES, *self.counts.shape))
        for (category, endings), size in strata.items():
            weights = np.array([self._kinds[category, ending] for ending in endings], dtype=float)
            weights += IMAGINED / len(strata) / self._sides
            index = self._categories.index(category)
            shapes = np.stack([self._one(category, ending)[:, index] for ending in endings])
            drawn[:, :, index] += np.tensordot(_draw(random, size, weights), shapes, 1)
        return drawn

    @cached_property
    def clusters(self) -> Array:
        """Counts of each cluster."""
        kinds: dict[str, Counter[tuple[str, Outcomes]]] = defaultdict(Counter)
        for item in self._items:
            kinds[item.cluster or ""][self._category(item), item.outcomes] += 1
        ones = {kind: self._one(*kind) for kind in self._kinds}
        return np.array([sum(n * ones[kind] for kind, n in kinds[name].items()) for name in sorted(kinds)])

    def bootstrap_clusters(self) -> Array:
        """Counts of `RESAMPLES` resamples of whole clusters."""
        shapes, weights = np.unique(self.clusters, axis=0, return_counts=True)
        return np.tensordot(_draw(np.random.default_rng(SEED), len(self.clusters), weights), shapes, 1)

    def swapped(self, *, clustered: bool) -> Array:
        """Counts of two sides that trade their outcomes on a random half of the items, or of the clusters."""
        if clustered:
            shapes, sizes = np.unique(self.clusters, axis=0, return_counts=True)
        else:
            kinds = sorted((kind for kind in self._kinds if len(set(kind[1])) > 1), key=str)
            shapes = np.array([self._one(*kind) for kind in kinds]).reshape(-1, *self.counts.shape)
            sizes = np.array([self._kinds[kind] for kind in kinds], dtype=int)
        trades = np.random.default_rng(SEED).binomial(sizes, 0.5, (SWAPS, len(sizes)))
        return np.asarray(self.counts + np.tensordot(trades, shapes[:, ::-1] - shapes, 1))


def _draw(random: np.random.Generator, size: int, weights: Array) -> Array:
    # Drawing all n understates the variance by (n - 1) / n, which matters in a small stratum (Rao and Wu).
    draws = max(size - 1, 1)
    return random.multinomial(draws, weights / weights.sum(), RESAMPLES) * (size / draws)
