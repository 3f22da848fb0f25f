"""Experiments on stored findings, which cost no call: ensembles, and thresholds of confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.scorecard import Scorecard
from vulnbench_dagster.reports.contenders import Contender, lined_up
from vulnbench_dagster.reports.standings import Row, cells_of
from vulnbench_dagster.scoring.families import families
from vulnbench_dagster.stats.allocation import estimate_weighed
from vulnbench_dagster.stats.ensembles import vote
from vulnbench_dagster.stats.intervals import Estimate
from vulnbench_dagster.stats.items import Item
from vulnbench_dagster.stats.metrics import NAMES
from vulnbench_dagster.stats.resample import Tally

MOST_THRESHOLDS = 20


@dataclass(frozen=True)
class Trial:
    """A detector that was never run, scored as the one with this scorecard was."""

    name: str
    like: Scorecard
    counts: dict[str, float]
    estimates: dict[str, Estimate]

    @classmethod
    def of(cls, name: str, items: Sequence[Item], like: Scorecard) -> "Trial":
        totals = Tally(items, stratified=False).counts.ravel().tolist()
        counts = [int(total) if total.is_integer() else total for total in totals]
        has_safe = any(item.kind == "safe" for item in items)
        wanted = [
            each
            for each in NAMES
            if each in like.metrics and (has_safe or each not in ("fpr", "youden_j", "mcc"))
        ]
        named = dict(zip(("tp", "fp", "fn", "tn"), counts, strict=True))
        return cls(name, like, named, estimate_weighed(items, wanted))

    @property
    def metrics(self) -> dict[str, float]:
        return {name: found.value for name, found in self.estimates.items()} | self.counts

    def row(self) -> Row:
        score = self.estimates.get(self.like.headline)
        return Row(
            self.name, score.value if score else None, cells_of(self.like, self.metrics), interval=score
        )

    def record(self) -> dict[str, Any]:
        ratios = [name for name in NAMES if name in self.like.metrics and name not in self.counts]
        return {
            "name": self.name,
            "policy": self.like.policy,
            "metrics": dict.fromkeys(ratios) | self.metrics,
            "intervals": {name: list(self.estimates[name][1:]) for name in ratios if name in self.estimates},
        }


def refuse_judged(contender: Contender) -> None:
    if families(contender.all_results[0].workspace)[contender.scorecard.family].needs_judge:
        raise BadInput("These labels are prose: other findings would need a judge, and so model calls.")


def ensembles(members: Sequence[Contender]) -> list[Trial]:
    """Each member alone, then their union, each vote, and their intersection, all on the shared cases."""
    refuse_judged(members[0])
    items, like, size = lined_up(members), members[0].scorecard, len(members)
    if not any(item.kind != "stray" for item in items):
        raise BadInput("They were scored on no case in common.")
    alone = [
        Trial.of(member.name, [item._replace(flags=(item.flags[side],)) for item in items], like)
        for side, member in enumerate(members)
    ]
    names = {1: "union", size: "intersection"}
    return alone + [
        Trial.of(names.get(needed, f"vote, {needed} of {size}"), vote(items, needed), like)
        for needed in range(1, size + 1)
    ]


def thresholds_of(contender: Contender) -> list[float]:
    """The confidences that its alarms state; of many, evenly spaced quantiles."""
    stated = [
        finding.confidence
        for each in contender.all_results
        for finding in each.findings
        if finding.is_alarm and finding.confidence is not None
    ]
    if not stated:
        raise BadInput(f"No finding of {contender.name} states a confidence, so there is nothing to sweep.")
    if len(set(stated)) > MOST_THRESHOLDS:
        stated = np.quantile(stated, np.linspace(0, 1, MOST_THRESHOLDS), method="lower").tolist()
    return sorted(set(stated))
