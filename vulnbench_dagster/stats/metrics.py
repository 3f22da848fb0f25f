"""The scorecard's metrics on arrays, so that thousands of resamples are scored at once.

Counts have the shape (..., category, outcome), with outcomes in the order of `items.COUNTED`.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Formula = Callable[[Array, Array, Array, Array], Array]

PROPORTIONS: dict[str, Callable[[Array, Array, Array, Array], tuple[Array, Array]]] = {
    "precision": lambda tp, fp, fn, tn: (tp, tp + fp),
    "recall": lambda tp, fp, fn, tn: (tp, tp + fn),
    "fpr": lambda tp, fp, fn, tn: (fp, fp + tn),
}
_POOLED: dict[str, Formula] = {
    "f1": lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn),
    "f2": lambda tp, fp, fn, tn: 5 * tp / (5 * tp + fp + 4 * fn),
    "f3": lambda tp, fp, fn, tn: 10 * tp / (10 * tp + fp + 9 * fn),
    "youden_j": lambda tp, fp, fn, tn: tp / (tp + fn) - fp / (fp + tn),
    "fp": lambda tp, fp, fn, tn: fp,
    "mcc": lambda tp, fp, fn, tn: (
        (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    ),
}
BY_CATEGORY = "owasp_score"
NAMES = (BY_CATEGORY, *PROPORTIONS, *_POOLED)


def bounds(metric: str) -> tuple[float, float]:
    return -1.0 if metric in (BY_CATEGORY, "youden_j", "mcc") else 0.0, np.inf if metric == "fp" else 1.0


def evaluate(metric: str, counts: Array) -> Array:
    """NaN where the metric is undefined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if metric == BY_CATEGORY:
            scores = _POOLED["youden_j"](*np.moveaxis(counts, -1, 0))
            return np.asarray(np.nansum(scores, axis=-1) / np.isfinite(scores).sum(axis=-1))
        pooled = counts[..., 0, :] if counts.shape[-2] == 1 else counts.sum(axis=-2)
        totals = [pooled[..., outcome] for outcome in range(4)]
        if metric in PROPORTIONS:
            return np.asarray(np.divide(*PROPORTIONS[metric](*totals)))
        return np.asarray(_POOLED[metric](*totals))
