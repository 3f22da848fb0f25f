"""The intervals that a scorecard stores."""

from collections.abc import Mapping, Sequence
from typing import Any

from vulnbench_dagster.core.scorecard import Match
from vulnbench_dagster.stats.intervals import Estimate, estimate
from vulnbench_dagster.stats.items import Run, as_counted, line_up


def intervals_of(
    matches: Sequence[Match], metrics: Mapping[str, Any], family: str, share: float = 0.0
) -> dict[str, list[float]]:
    """`[low, high]` for each defined ratio. With the `share` of a target that was sampled, for its whole."""
    items = line_up([Run(as_counted(matches, family))])
    found = estimate(items, [name for name, value in metrics.items() if value is not None])
    alarms = found.pop("fp", None)
    if alarms and metrics.get("fp_per_case") is not None:
        cases = len({item.cluster for item in items if item.kind != "stray"})
        found["fp_per_case"] = Estimate(*(count / cases for count in alarms))
    return {name: [round(end, 6) for end in each.of_whole(share)[1:]] for name, each in found.items()}
