"""Two contenders, set against each other on the cases that both were scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.contenders import Contender, lined_up, shared_targets
from vulnbench_dagster.stats.intervals import Estimate, difference, scores
from vulnbench_dagster.stats.items import Item
from vulnbench_dagster.stats.significance import ALPHA, holm, mcnemar, permutation_test


@dataclass(eq=False)
class Comparison:
    a: Contender
    b: Contender
    family: Sequence["Comparison"] = ()
    """The comparisons that are read together with this one, itself among them."""

    @property
    def metric(self) -> str:
        return self.a.scorecard.headline

    @cached_property
    def items(self) -> list[Item]:
        return lined_up([self.a, self.b])

    @cached_property
    def cases(self) -> list[Item]:
        return [item for item in self.items if item.kind != "stray"]

    @cached_property
    def flipped(self) -> list[Item]:
        return [item for item in self.cases if item.flagged(0) != item.flagged(1)]

    @cached_property
    def scores(self) -> list[float | None]:
        """Of A and of B, on these cases alone."""
        return scores(self.items, self.metric) if self.cases else [None, None]

    @cached_property
    def difference(self) -> Estimate | None:
        """B less A."""
        return difference(self.items, self.metric) if self.cases else None

    @cached_property
    def difference_p(self) -> float:
        return permutation_test(self.items, self.metric) if self.cases else 1.0

    def only_correct(self, side: int) -> int:
        return sum(item.correct(side) for item in self.flipped)

    def only_flagged(self, side: int, *, real: bool) -> int:
        return sum(
            (item.kind == "real") == real and item.flagged(side) and not item.flagged(1 - side)
            for item in self.items
        )

    @cached_property
    def mcnemar_p(self) -> float:
        return mcnemar(self.only_correct(0), self.only_correct(1))

    def _corrected(self, p_value: str) -> float:
        family = self.family or [self]
        return holm([getattr(each, p_value) for each in family])[family.index(self)]

    @property
    def is_significant(self) -> bool:
        """On a handful of cases the test and the interval can disagree. A claim needs both."""
        gap = self.difference
        return gap is not None and not gap.low <= 0 <= gap.high and self._corrected("difference_p") < ALPHA

    @property
    def verdict(self) -> Literal["a_better", "b_better", "tie"]:
        if not (self.is_significant and self.difference):
            return "tie"
        return "b_better" if self.difference.value > 0 else "a_better"

    @property
    def effect(self) -> str:
        doubt = ", which could be chance" if self.difference and not self.is_significant else ""
        return figures.change(self.difference) + doubt

    def record(self) -> dict[str, Any]:
        score_a, score_b = self.scores
        targets = shared_targets([self.a, self.b])
        return {
            "a": self.a.name,
            "b": self.b.name,
            "targets": targets,
            "policy": self.a.scorecard.policy,
            "metric": self.metric,
            "n_cases": len(self.cases),
            "score_a": score_a,
            "score_b": score_b,
            "difference": self.difference and self.difference.value,
            "interval": self.difference and list(self.difference[1:]),
            "difference_p_value": self.difference_p,
            "difference_p_holm": self._corrected("difference_p"),
            "verdict": self.verdict,
            "only_a_correct": self.only_correct(0),
            "only_b_correct": self.only_correct(1),
            "p_value": self.mcnemar_p,
            "p_holm": self._corrected("mcnemar_p"),
            "false_alarms_removed": self.only_flagged(0, real=False),
            "false_alarms_added": self.only_flagged(1, real=False),
            "real_bugs_lost": self.only_flagged(0, real=True),
            "real_bugs_gained": self.only_flagged(1, real=True),
            "flipped": [
                {
                    "target": item.cluster if len(targets) > 1 else targets[0],
                    "label_id": item.label_id,
                    "category": item.category,
                    "vulnerable": item.kind == "real",
                    "correct": "a" if item.correct(0) else "b",
                }
                for item in self.flipped
            ],
        }


def against(baseline: Contender, others: Sequence[Contender]) -> list[Comparison]:
    """Each of the others against the baseline, with Holm's correction across them."""
    family: list[Comparison] = []
    family += [Comparison(baseline, other, family) for other in others]
    return family
