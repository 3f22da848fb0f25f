"""A row of the standings, as `vulnbench leaderboard -o` and the SQL relation `standings` give it."""

from dataclasses import dataclass
from typing import Annotated, Any

from vulnbench_dagster.core.evaluation import DetectorKind


@dataclass(frozen=True, kw_only=True)
class Standing:
    target: Annotated[str, "The target, or the title of a pool of targets."]
    n_targets: Annotated[int, "1, or the number of targets in the pool."]
    detector: Annotated[str, "Its name in tables, which `compare` takes."]
    condition: Annotated[str, "The way of detecting, or the tool of an imported report."]
    model: Annotated[str | None, "The model's name or spec. Null when none is known."]
    kind: Annotated[DetectorKind | None, "scanner, model or hybrid. Null when nobody has said."]
    rank: Annotated[int | None, "Shared in a tie. Null for mock, no result, or one unlike the others."]
    tied: Annotated[bool, "True when others share the rank."]
    score: Annotated[float | None, "The headline metric, with unfinished work counted as misses."]
    score_low: Annotated[float | None, "Lower end of its 95% interval."]
    score_high: Annotated[float | None, "Upper end of its 95% interval."]
    headline: Annotated[str, "The metric that this family ranks by."]
    policy: Annotated[str, "Matching policy."]
    status: Annotated[str, "complete, incomplete, failed or not_applicable."]
    coverage: Annotated[float, "Share of the work that was finished."]
    repeats: Annotated[int, "The most repeats on one target."]
    stale: Annotated[bool, "True when the labels or the source have changed since it was scored."]
    cost_usd: Annotated[float | None, "What one run costs: the mean of the repeats, summed over targets."]
    usd_per_bug: Annotated[float | None, "That cost for each real bug found."]
    marks: Annotated[tuple[str, ...], "Why its figures are not to be read like the others'."]
    metrics: Annotated[dict[str, Any], "Its ratios and counts. Those of repeats are means."]
