"""What a race came to."""

from dataclasses import dataclass
from typing import Literal

from vulnbench_dagster.core.scorecard import Result

Ending = Literal["winner", "tied", "dropped", "undecided"]


@dataclass(frozen=True, kw_only=True)
class Placing:
    """Of one condition and model, over all the targets of a race."""

    condition: str
    model: str | None
    outcome: Ending
    estimate: float | None
    """Of its headline score on all files, from those that it last had."""
    files: int
    n_calls: int
    cost_usd: float | None
    calls_if_finished: int
    cost_if_finished: float | None

    @property
    def name(self) -> str:
        return " · ".join(filter(None, [self.condition, self.model]))


@dataclass(frozen=True)
class Race:
    metric: str
    files: int
    placings: list[Placing]
    """The best first."""
    results: list[Result]
    stopped: str | None = None
    """Why it ended with no decision."""

    @property
    def best(self) -> list[Placing]:
        """The winner, or the tied set. Empty when the race was stopped."""
        return [each for each in self.placings if each.outcome in ("winner", "tied")]

    @property
    def cheapest(self) -> Placing | None:
        """Of the best, by cost and then by calls. None when a price that decides it is unknown."""
        if len(self.best) > 1 and any(each.cost_if_finished is None for each in self.best):
            return None
        return min(
            self.best, key=lambda each: (each.cost_if_finished or 0, each.calls_if_finished), default=None
        )

    @property
    def verdict(self) -> str:
        if self.stopped:
            return (
                f"The race stopped undecided. {self.stopped} Start it again, and it goes on from its calls."
            )
        if len(self.best) == 1:
            return f"{self.best[0].name} wins."
        cheapest = f"The cheapest is {self.cheapest.name}." if self.cheapest else "Not all prices are known."
        return f"Tied: {', '.join(each.name for each in self.best)}. {cheapest}"

    @property
    def saving(self) -> str:
        """Empty when the race was stopped: what is not spent yet is not saved."""
        calls = sum(each.n_calls for each in self.placings)
        if self.stopped or not (whole := sum(each.calls_if_finished for each in self.placings)):
            return ""
        took = (
            f"It took {calls:,} of the {whole:,} calls that finishing every cell would, {calls / whole:.0%}"
        )
        costs = [(each.cost_usd, each.cost_if_finished) for each in self.placings]
        saved = [full - paid for paid, full in costs if paid is not None and full is not None]
        is_known = len(saved) == len(costs) and sum(saved) >= 0.01
        return took + f", and saved about ${sum(saved):,.2f}" * is_known + "."
