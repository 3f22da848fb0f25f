"""Two contenders, set against each other on the cases that both finished."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any, Literal

from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.contenders import Contender, finished_by_all, lined_up, shared_targets
from vulnbench_dagster.reports.remembered import Figures, remembered
from vulnbench_dagster.stats.intervals import Estimate, difference, is_clustered, scores
from vulnbench_dagster.stats.items import Item, within_targets
from vulnbench_dagster.stats.significance import ALPHA, holm, mcnemar, permutation_test

Verdict = Literal["a_better", "b_better", "tie"]
FEWEST_FOR_A_TEST = 6
"""With fewer targets, even a win on every one is chance more often than one time in twenty."""
_BEYOND_DOUBT = 0.001


def _estimate(found: Sequence[float] | None) -> Estimate | None:
    return Estimate(*found) if found else None


@dataclass(eq=False)
class Comparison:
    a: Contender
    b: Contender
    family: Sequence["Comparison"] = ()
    """The comparisons that are read together with this one, itself among them."""
    as_ranked: bool = False
    """Of the scores in a table, where unfinished work counts as misses. It supports no other claim."""
    _holm: dict[str, float] = field(default_factory=dict, init=False)

    @property
    def metric(self) -> str:
        return self.a.scorecard.headline

    @cached_property
    def filed_under(self) -> tuple[Figures, str] | None:
        a, b = self.a.filed_under, self.b.filed_under
        return (a[0], f"{a[1]} {b[1]} {self.as_ranked:d}") if a and b else None

    @cached_property
    def items(self) -> list[Item]:
        return (lined_up if self.as_ranked else finished_by_all)([self.a, self.b])

    @cached_property
    def targets(self) -> list[str]:
        return self.a.targets if self.as_ranked else shared_targets([self.a, self.b])

    @cached_property
    def _these(self) -> list[Item]:
        return within_targets(self.items) if len(self.targets) > 1 else self.items

    @remembered()
    def _is_clustered(self) -> bool:
        return is_clustered(self._these)

    @cached_property
    def cases(self) -> list[Item]:
        return [item for item in self.items if item.kind != "stray"]

    @cached_property
    def flipped(self) -> list[Item]:
        return [item for item in self.cases if item.flagged(0) != item.flagged(1)]

    @remembered()
    def scores(self) -> list[float | None]:
        """Of A and of B, on these cases alone."""
        return scores(self.items, self.metric) if self.cases else [None, None]

    @property
    def is_testable(self) -> bool:
        return None not in self.scores

    @remembered(_estimate)
    def difference(self) -> Estimate | None:
        """B less A, on these targets."""
        return difference(self._these, self.metric) if self.cases else None

    @remembered()
    def difference_p(self) -> float:
        return permutation_test(self._these, self.metric) if self.cases else 1.0

    @remembered()
    def speaks_in_general(self) -> bool:
        """Whether there are enough targets to say anything of others like them."""
        return len(self.targets) > 1 and len({item.cluster for item in self.cases}) >= FEWEST_FOR_A_TEST

    @remembered(_estimate)
    def general_difference(self) -> Estimate | None:
        """B less A on other targets like these, for which whole targets are drawn."""
        return difference(self.items, self.metric) if self.speaks_in_general else None

    @remembered()
    def general_p(self) -> float:
        return permutation_test(self.items, self.metric) if self.speaks_in_general else 1.0

    def left_out(self, side: int) -> int:
        """The labelled cases that this side finished on the shared targets, and the other did not."""
        own = self._on_shared_targets(side)
        return sum(item.kind != "stray" for item in finished_by_all([own])) - len(self.cases)

    def spent(self, side: int, what: str) -> float | None:
        """Its `cost_usd` or `tokens` on the shared targets, for all the files that it examined there."""
        return self._on_shared_targets(side).spending[what]

    def _on_shared_targets(self, side: int) -> Contender:
        contender = (self.a, self.b)[side]
        results = {
            target: contender.results[target] for target in self.targets if target in contender.results
        }
        return replace(contender, results=results, expected={})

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
        if p_value not in self._holm:
            family = self.family or [self]
            for each, corrected in zip(family, holm([getattr(one, p_value) for one in family]), strict=True):
                each._holm[p_value] = corrected
        return self._holm[p_value]

    def _verdict(self, gap_name: str, p_value: str) -> Verdict:
        """On a handful of cases the test and the interval can disagree. A claim then needs both."""
        chance = getattr(self, p_value)
        # The correction only raises a p-value, and needs those of the whole family.
        if chance >= ALPHA or (chance * len(self.family) >= ALPHA and self._corrected(p_value) >= ALPHA):
            return "tie"
        first, second = (score or 0 for score in self.scores)
        doubt = self._unplaced(self.a if second > first else self.b)
        if chance >= _BEYOND_DOUBT or doubt or gap_name != "difference" or self._is_clustered:
            gap = getattr(self, gap_name)
            if gap is None or gap.low <= 0 <= gap.high or min(abs(gap.low), abs(gap.high)) <= doubt:
                return "tie"
        return "b_better" if second > first else "a_better"

    def _unplaced(self, loser: Contender) -> float:
        """An outage that cannot be set aside case by case must not read as a worse detector either."""
        if self.as_ranked:
            return 0
        return fmean(
            fmean(each.unfinished.unplaced for each in loser.finished(name)) for name in self.targets
        )

    @cached_property
    def verdict(self) -> Verdict:
        """On these targets."""
        return self._verdict("difference", "difference_p")

    @property
    def general_verdict(self) -> Verdict | None:
        """On targets like these. None where they are too few to tell."""
        if not self.speaks_in_general:
            return None
        return "tie" if self.verdict == "tie" else self._verdict("general_difference", "general_p")

    @property
    def effect(self) -> str:
        doubt = ", which could be chance" if self.difference and self.verdict == "tie" else ""
        return figures.change(self.difference) + doubt

    def record(self) -> dict[str, Any]:
        score_a, score_b = self.scores
        targets, general = self.targets, self.general_difference
        return {
            "a": self.a.name,
            "b": self.b.name,
            "targets": targets,
            "policy": self.a.scorecard.policy,
            "metric": self.metric,
            "n_cases": len(self.cases),
            "only_a_finished": self.left_out(0),
            "only_b_finished": self.left_out(1),
            "score_a": score_a,
            "score_b": score_b,
            "cost_usd_a": self.spent(0, "cost_usd"),
            "cost_usd_b": self.spent(1, "cost_usd"),
            "tokens_a": self.spent(0, "tokens"),
            "tokens_b": self.spent(1, "tokens"),
            "difference": self.difference and self.difference.value,
            "interval": self.difference and list(self.difference[1:]),
            "difference_p_value": self.difference_p,
            "difference_p_holm": self._corrected("difference_p"),
            "verdict": self.verdict,
            "general_interval": general and list(general[1:]),
            "general_p_holm": general and self._corrected("general_p"),
            "general_verdict": self.general_verdict,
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


def against(baseline: Contender, others: Sequence[Contender], *, as_ranked: bool = False) -> list[Comparison]:
    """Each of the others against the baseline, with Holm's correction across them."""
    family: list[Comparison] = []
    family += [Comparison(baseline, other, family, as_ranked) for other in others]
    return family
