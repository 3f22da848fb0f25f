"""The intervals that a scorecard stores."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.stats.allocation import of_whole
from vulnbench_dagster.stats.intervals import Estimate, estimate
from vulnbench_dagster.stats.items import Run, as_counted, line_up, split_matches
from vulnbench_dagster.stats.metrics import NAMES


def intervals_of(matches: Sequence[Match], metrics: Mapping[str, Any], family: str) -> dict[str, list[float]]:
    """`[low, high]` for each defined ratio."""
    items = line_up([Run(as_counted(matches, family))])
    found = estimate(items, [name for name, value in metrics.items() if value is not None])
    alarms = found.pop("fp", None)
    if alarms and metrics.get("fp_per_case") is not None:
        cases = len({item.cluster for item in items if item.kind != "stray"})
        found["fp_per_case"] = Estimate(*(count / cases for count in alarms))
    return _ends(found)


def for_whole_suite(
    matches: Sequence[Match], labels: Sequence[Label]
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """The ratios that a sample of cases gives for the suite of these labels, and their intervals."""
    categories = list(dict.fromkeys(label.category for label in labels))
    flagged, taken, available = np.zeros((3, len(categories), 2))
    outcomes = {name: match.outcome for name, match in split_matches(matches)[0].items()}
    for label in labels:
        stratum = categories.index(label.category), int(not label.vulnerable)
        available[stratum] += 1
        taken[stratum] += label.label_id in outcomes
        flagged[stratum] += outcomes.get(label.label_id) in ("TP", "FP")
    found = of_whole(flagged, taken, available, NAMES)
    found["fp_per_case"] = Estimate(*(count / len(labels) for count in found.pop("fp")))
    ratios = {name: each.value for name, each in found.items()}
    if precision := ratios.get("precision"):
        ratios["fp_per_tp"] = 1 / precision - 1
    return ratios, _ends(found)


def _ends(found: Mapping[str, Estimate]) -> dict[str, list[float]]:
    return {name: [round(end, 6) for end in each[1:]] for name, each in found.items()}
