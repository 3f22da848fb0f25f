"""A contender: one condition, model and variant, with its repeats, on one target or pooled over several."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.scorecard import Scorecard
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.stats.intervals import Estimate, estimate, scores
from vulnbench_dagster.stats.items import Item, line_up
from vulnbench_dagster.stats.metrics import BY_CATEGORY, NAMES


@dataclass(frozen=True)
class Repeats:
    count: int
    lowest: float | None
    highest: float | None
    found_always: int
    found_ever: int


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    results: dict[str, list[Stored]]
    """The repeats on each target."""

    @cached_property
    def all_results(self) -> list[Stored]:
        return [each for repeats in self.results.values() for each in repeats]

    @property
    def evaluation(self) -> Evaluation:
        """One of its evaluations, for what they have in common."""
        return self.all_results[0].evaluation

    @property
    def scorecard(self) -> Scorecard:
        return self.all_results[0].scorecard

    @cached_property
    def scored(self) -> dict[str, list[Stored]]:
        """Those results that have a score."""
        kept = {
            target: [each for each in repeats if each.has_score] for target, repeats in self.results.items()
        }
        return {target: repeats for target, repeats in kept.items() if repeats}

    @property
    def failed_on(self) -> list[str]:
        return [
            target
            for target, repeats in self.results.items()
            if any(each.scorecard.status == "failed" for each in repeats)
        ]

    @property
    def status(self) -> str:
        statuses = {each.scorecard.status for each in self.all_results}
        applicable = statuses - {"not_applicable"} or statuses
        return applicable.pop() if len(applicable) == 1 else "incomplete"

    @property
    def unfinished(self) -> float:
        """The share of units that are not ok, in the results that have a score."""
        results = [each for repeats in self.scored.values() for each in repeats]
        # A scorecard that is worse off than its evaluation lacks a judge's votes, which no unit counts.
        done = [
            each.scorecard.status == each.evaluation.status and each.evaluation.coverage for each in results
        ]
        return fmean([1 - (each or 0) for each in done], [each.evaluation.n_units or 1 for each in results])

    @property
    def is_sample(self) -> bool:
        return any(each.evaluation.is_sample for each in self.all_results)

    @property
    def has_mock_judge(self) -> bool:
        judges = (each.scorecard.scoring.get("judge", "") for each in self.all_results)
        return any(spec.partition(":")[0] == "mock" for spec in judges)

    @property
    def is_real(self) -> bool:
        return not (self.evaluation.is_mock or self.has_mock_judge)

    @property
    def is_blinded(self) -> bool:
        return bool(self.evaluation.variant_json.get("blind"))

    @property
    def caveats(self) -> list[str]:
        applies = {
            "no real model": self.evaluation.is_mock,
            "no real judge": self.has_mock_judge,
            self.status.replace("_", " "): self.status != "complete",
            "sample": self.is_sample,
        }
        return [caveat for caveat in applies if applies[caveat]]

    @cached_property
    def items(self) -> list[Item]:
        return lined_up([self])

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        results = [each for repeats in self.scored.values() for each in repeats]
        if len(results) == 1:
            card = results[0].scorecard
            return {name: Estimate(card.metrics[name], *ends) for name, ends in card.intervals.items()}
        defined = [
            name for name in NAMES if any(each.scorecard.metrics.get(name) is not None for each in results)
        ]
        return estimate(self.items, defined)

    @property
    def score(self) -> Estimate | None:
        return self.estimates.get(self.scorecard.headline)

    @property
    def value(self) -> float | None:
        return self.score.value if self.score else None

    @cached_property
    def values(self) -> dict[str, float | None]:
        """Its ratios, counts, tokens and cost. One that has no score may still have paid for calls."""
        totals = {name: _total(self.scored, name) for name in ("tp", "fp", "fn", "tn")}
        sent, received, totals["cost_usd"] = (
            _total(self.scored or self.results, name)
            for name in ("input_tokens", "output_tokens", "cost_usd")
        )
        totals["tokens"] = None if sent is None or received is None else round(sent + received)
        return {**{name: found.value for name, found in self.estimates.items()}, **totals}

    @cached_property
    def repeats(self) -> Repeats | None:
        count = max(map(len, self.scored.values()), default=0)
        if count < 2 or not self.items:
            return None
        turns = (scores(self._turn(turn).items, self.scorecard.headline)[0] for turn in range(count))
        spread = [score for score in turns if score is not None]
        found = [item.flags[0] for item in self.items if item.kind == "real"]
        return Repeats(
            count,
            min(spread, default=None),
            max(spread, default=None),
            found.count(1),
            len(found) - found.count(0),
        )

    def _turn(self, turn: int) -> "Contender":
        """One repeat of each target. A target that has fewer gives its last."""
        return Contender(self.name, {target: each[: turn + 1][-1:] for target, each in self.scored.items()})


def _total(results: dict[str, list[Stored]], name: str) -> float | None:
    """A count or a cost over all targets, as the mean of the repeats. None if any is unknown."""
    values: list[list[Any]] = [
        [(vars(each.evaluation) | each.scorecard.metrics)[name] for each in repeats]
        for repeats in results.values()
    ]
    return sum(map(fmean, values)) if values and not any(None in each for each in values) else None


def lined_up(contenders: Sequence[Contender]) -> list[Item]:
    """The items of the targets, and of the files in them, that all were scored on."""
    items = {}
    for target in shared_targets(contenders):
        sides = [contender.scored[target] for contender in contenders]
        scopes = [each.evaluation.scope for side in sides for each in side]
        narrow = [frozenset(scope) for scope in scopes if scope is not None]
        shared = frozenset.intersection(*narrow) if narrow else None
        items[target] = line_up(*([each.run(shared) for each in side] for side in sides))
    return pooled(items, contenders[0].scorecard.headline)


def pooled(items: dict[str, list[Item]], headline: str) -> list[Item]:
    """The items of several targets, each target a cluster."""
    if len(items) == 1:
        return next(iter(items.values()))
    return [
        # Each suite's categories weigh the same in a pooled owasp_score, also where their names agree.
        item._replace(cluster=target, category=f"{target}: {item.category}")
        if headline == BY_CATEGORY
        else item._replace(cluster=target)
        for target in items
        for item in items[target]
    ]


def shared_targets(contenders: Sequence[Contender]) -> list[str]:
    return [target for target in contenders[0].scored if all(target in other.scored for other in contenders)]
