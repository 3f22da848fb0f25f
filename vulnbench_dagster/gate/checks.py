"""The rules of the gate."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, Field

from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.comparison import Comparison
from vulnbench_dagster.reports.contenders import Contender

_NAMED = 10


class Limits(BaseModel):
    max_lost_bugs: int | None = Field(None, ge=0)
    max_new_false_alarms: int | None = Field(None, ge=0)
    max_cost: float | None = Field(None, ge=0, allow_inf_nan=False)


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Literal["passed", "failed", "no limit"]
    detail: str


@dataclass(frozen=True)
class Bar:
    """What the checks need of a baseline, beside its flags."""

    name: str
    targets: list[str]
    """Those on which it has a score."""
    unfinished: float
    unreviewed: float

    @classmethod
    def of(cls, baseline: Contender) -> "Bar":
        return cls(
            baseline.name, list(baseline.scored), unfinished_units(baseline), unreviewed_claims(baseline)
        )


def is_deterministic(contender: Contender) -> bool:
    """No model detects or judges. A tool that comes with several reports is taken to vary."""
    return not any(
        each.evaluation.model or each.scorecard.scoring.get("judge") or each.evaluation.repeat > 1
        for each in contender.all_results
    )


def checks(comparison: Comparison, bar: Bar, limits: Limits) -> list[Check]:
    return [
        _finished(comparison.b, bar),
        score_check(comparison, bar),
        lost_bugs_check(comparison, limits.max_lost_bugs),
        _new_false_alarms(comparison, bar, limits.max_new_false_alarms),
        _cost(comparison.b, limits.max_cost),
    ]


def score_check(comparison: Comparison, bar: Bar) -> Check:
    before, after = map(figures.ratio, comparison.scores)
    change = f"{figures.metric(comparison.metric)} went from {before} to {after}"
    if comparison.verdict == "a_better":
        return Check(
            "Score", "failed", f"{comparison.b.name} scores significantly below {bar.name}: {change}"
        )
    return Check("Score", "passed", f"{change}: {comparison.effect}")


def lost_bugs_check(comparison: Comparison, limit: int | None = None) -> Check:
    """A bug that is gained makes up for none that is lost."""
    if limit is None and is_deterministic(comparison.b):
        limit = 0
    several = len(comparison.b.scored) > 1
    lost = [
        f"{item.cluster}: " * several + str(item.label_id)
        for item in comparison.flipped
        if item.kind == "real" and item.flagged(0)
    ]
    named = ", ".join(lost[:_NAMED]) + f" and {len(lost) - _NAMED} more" * (len(lost) > _NAMED)
    detail = f"{comparison.b.name} lost {figures.counted(len(lost), 'real bug')}" + f" ({named})" * bool(lost)
    return _limited("Lost bugs", len(lost), limit, detail, str(limit))


def _new_false_alarms(comparison: Comparison, bar: Bar, limit: int | None) -> Check:
    """Where labels are verdicts, a flood of new alarms has none. It must not pass for no alarm."""
    new = comparison.only_flagged(1, real=False)
    detail = f"{comparison.b.name} raised {figures.counted(new, 'new false alarm')}"
    if (waiting := unreviewed_claims(comparison.b) - bar.unreviewed) > 0:
        detail += f", and {figures.count(waiting)} more claim(s) with no verdict, which count until reviewed"
    return _limited("New false alarms", new + max(waiting, 0), limit, detail, str(limit))


def _cost(result: Contender, limit: float | None) -> Check:
    if (cost := result.values["cost_usd"]) is None:
        return Check(
            "Cost", "no limit" if limit is None else "failed", f"The cost of {result.name} is unknown"
        )
    return _limited(
        "Cost", cost, limit, f"{result.name} cost {figures.dollars(cost)}", figures.dollars(limit)
    )


def _limited(name: str, value: float, limit: float | None, detail: str, shown: str) -> Check:
    if limit is None:
        return Check(name, "no limit", detail)
    return Check(name, "failed" if value > limit else "passed", f"{detail}; the limit is {shown}")


def _finished(result: Contender, bar: Bar) -> Check:
    """Work that was not done must not pass for work that found nothing new."""
    # A good result stands on the leaderboard while its rerun fails. A gate is about the rerun.
    broken = {each.target for each in result.reruns}
    failed = [name for name in bar.targets if name in broken or name in result.failed_on]
    if failed:
        return Check("Finished", "failed", f"The last run of {result.name} failed on {', '.join(failed)}")
    if missing := [name for name in bar.targets if name not in result.scored]:
        return Check("Finished", "failed", f"{result.name} has no score on {', '.join(missing)}")
    if result.stale:
        return Check("Finished", "failed", f"{result.name} is stale. {result.stale.rstrip('.')}")
    left = unfinished_units(result)
    now, before = map(figures.count, (left, bar.unfinished))
    detail = f"{result.name} left {now} unit(s) unfinished, the baseline {before}"
    return Check("Finished", "failed" if left > bar.unfinished else "passed", detail)


def unfinished_units(result: Contender) -> float:
    left = (
        [(1 - each.coverage) * each.evaluation.n_units for each in them] for them in result.scored.values()
    )
    return round(sum(map(fmean, left)), 1)


def unreviewed_claims(result: Contender) -> float:
    left = (
        [each.scorecard.metrics.get("unreviewed") or 0 for each in them] for them in result.scored.values()
    )
    return round(sum(map(fmean, left)), 1)
