"""Which of several detectors, seen on the same stratified sample of files, may still be the best."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from vulnbench_dagster.stats.intervals import Z
from vulnbench_dagster.stats.metrics import Array, evaluate
from vulnbench_dagster.stats.significance import ALPHA

FIRST_FILES = 60
_GROWTH = 1.4
# Two detectors that agree on a stratum's first files may differ on the next. So each stratum gets this much
# of an imagined file on which they do.
_IMAGINED = 0.25
_STEP = 1e-6


def shares_of(files: int) -> list[float]:
    """The share of the files that each round has. Fixed before the first, as the test needs."""
    rounds = max(0, math.floor(math.log(max(files, 1) / FIRST_FILES, _GROWTH)))
    return [_GROWTH**-left for left in range(rounds, -1, -1)]


def threshold(entrants: int, rounds: int) -> float:
    """Standard errors by which a detector must trail to be dropped.

    The best is dropped only if one of its rivals gets this far ahead in one of the rounds. Those chances add
    up to at most `ALPHA`, however the rounds depend on each other.
    """
    return NormalDist().inv_cdf(1 - ALPHA / max(entrants - 1, 1) / max(rounds, 1))


@dataclass(frozen=True)
class Look:
    """One round's outcomes."""

    metric: str
    counts: Array
    """TP, FP, FN and TN, with the shape (detector, file, outcome)."""
    strata: NDArray[np.intp]
    """Of each file."""
    available: Array
    """Files in each stratum, examined or not."""
    categories: NDArray[np.intp]
    """Of each stratum, where the metric is a mean over categories. Else all 0."""

    @cached_property
    def scores(self) -> Array:
        """Estimates for all files. A detector with no defined score has 0."""
        return np.nan_to_num(evaluate(self.metric, self._totals))

    def unbeaten(self, errors: float) -> list[int]:
        """Those that trail no other by so many standard errors. Only the unseen files are in doubt."""
        gaps = self.scores[None, :] - self.scores[:, None]
        unseen = 1 - self._taken / self.available
        is_behind = (gaps > errors * self._errors(unseen)) & (gaps > _STEP)
        return np.flatnonzero(~is_behind.any(axis=1)).tolist()

    def tied(self) -> list[int]:
        """The leader, and those whose gap to it could be chance on other files like these."""
        leader, errors = np.argmax(self.scores), self._errors(np.ones_like(self.available))
        return np.flatnonzero(self.scores[leader] - self.scores <= Z * errors[leader]).tolist()

    @cached_property
    def _taken(self) -> NDArray[np.intp]:
        return np.bincount(self.strata, minlength=len(self.available))

    @cached_property
    def _weights(self) -> Array:
        """How many files one of each stratum stands for."""
        return np.where(self._taken > 0, self.available / np.maximum(self._taken, 1), 0)

    @cached_property
    def _totals(self) -> Array:
        in_category = self.categories[self.strata, None] == np.arange(self.categories.max() + 1)
        return np.asarray((in_category.T * self._weights[self.strata]) @ self.counts)

    @cached_property
    def _slopes(self) -> Array:
        """What one more of each outcome does to each score: (detector, stratum, outcome)."""
        shape = self._totals.shape[1:]
        steps = np.eye(math.prod(shape)).reshape(-1, *shape) * _STEP
        base = evaluate(self.metric, self._totals[:, None] + steps)
        slopes = np.nan_to_num((base - self.scores[:, None]) / _STEP).reshape(-1, *shape)
        # A jump is no slope: it comes from an outcome that the category cannot have.
        return np.where(np.abs(slopes) < 1e3, slopes, 0)[:, self.categories]

    def _errors(self, unseen: Array) -> Array:
        """The standard error of each pair's gap, by linearization. The labels of a file vary together."""
        scale = self._weights * np.sqrt(unseen)
        # A stratum's own mean is estimated from the same files.
        effects = (self._slopes[:, self.strata] * self.counts).sum(axis=-1) * scale[self.strata]
        effects *= np.sqrt(self._taken / np.maximum(self._taken - 1, 1))[self.strata]
        products = effects @ effects.T
        squares = np.diag(products)
        variances = squares[:, None] + squares[None, :] - 2 * products
        tp, fp, fn, tn = np.moveaxis(self._slopes, -1, 0)
        has_bugs = np.bincount(self.strata, self.counts[0][:, [0, 2]].sum(axis=1), len(scale)) > 0
        flips = ((np.where(has_bugs, tp - fn, fp - tn) * scale) ** 2).sum(axis=1)
        return np.asarray(np.sqrt(np.maximum(variances, 0) + _IMAGINED * (flips[:, None] + flips) / 2))
