"""Ratios from counts. One that is undefined is None, never 0."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Literal

from vulnbench_dagster.core.scorecard import Match


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def metrics_of(matches: Iterable[Match], *, negatives: bool = True) -> dict[str, Any]:
    """`negatives` is false where no label marks safe code, so that a false-positive rate means nothing."""
    counts = Counter(match.outcome for match in matches)
    tp, fp, fn, tn = counts["TP"], counts["FP"], counts["FN"], counts["TN"]
    recall = ratio(tp, tp + fn)
    fpr = ratio(fp, fp + tn) if negatives else None
    spread = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return {
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": tn,
        "precision": ratio(tp, tp + fp),
        "recall": recall,
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "f2": ratio(5 * tp, 5 * tp + fp + 4 * fn),
        "f3": ratio(10 * tp, 10 * tp + fp + 9 * fn),
        "fpr": fpr,
        "youden_j": None if recall is None or fpr is None else recall - fpr,
        "mcc": ratio(tp * tn - fp * fn, spread) if negatives else None,
        "fp_per_tp": ratio(fp, tp),
    }


def breakdown(
    matches: Iterable[Match], by: Literal["category", "severity"], *, negatives: bool = True
) -> dict[str, dict[str, Any]]:
    groups = defaultdict(list)
    for match in matches:
        if (group := getattr(match, by)) and match.outcome not in ("ignored", "duplicate"):
            groups[group].append(match)
    return {group: metrics_of(groups[group], negatives=negatives) for group in sorted(groups)}
