"""A contender: one condition, model and variant, with its repeats, on one target or pooled over several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from vulnbench_dagster.core.evaluation import DetectorKind, Evaluation
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.scorecard import Scorecard
from vulnbench_dagster.corpora.sampling import is_uneven
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.remembered import Figures, remembered
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.reports.unfinished import Unfinished
from vulnbench_dagster.stats.allocation import estimate_weighed, weighed
from vulnbench_dagster.stats.intervals import Estimate, is_clustered, scores
from vulnbench_dagster.stats.items import Item, Run, line_up
from vulnbench_dagster.stats.metrics import BY_CATEGORY, NAMES

_COUNTS = ("tp", "fp", "fn", "tn", "findings_other_class")


class Repeats(NamedTuple):
    number: int
    lowest: float | None
    highest: float | None
    found_always: int
    found_ever: int


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    results: dict[str, list[Stored]]
    """The repeats on each target."""
    expected: Mapping[str, Stored] = field(default_factory=dict)
    """For each target of its pool, a result whose labels are missed where it has no score of its own."""
    elsewhere: tuple[str, ...] = ()
    """Targets on which it has a score that is left out here."""

    @cached_property
    def all_results(self) -> list[Stored]:
        return [each for repeats in self.results.values() for each in repeats]

    @property
    def evaluation(self) -> Evaluation:
        """One of its evaluations, for what they have in common."""
        return self._first.evaluation

    @property
    def scorecard(self) -> Scorecard:
        return self._first.scorecard

    @cached_property
    def _first(self) -> Stored:
        return next((each for each in self.all_results if each.has_score), self.all_results[0])

    @cached_property
    def kind(self) -> DetectorKind | None:
        """Release 0.1 did not record it. There, only a model or a scanner's rules tell."""
        made = self.evaluation
        if made.kind or made.is_imported or made.inputs:
            return made.kind
        if made.model:
            return "hybrid" if made.ruleset_hash else "model"
        return "scanner" if made.ruleset_hash else None

    @property
    def uses_model(self) -> bool:
        return self.kind in ("model", "hybrid")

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
        is_whole = not self.scored or self.scored.keys() >= self.expected.keys()
        return applicable.pop() if len(applicable) == 1 and is_whole else "incomplete"

    @property
    def reruns(self) -> list[Evaluation]:
        """Later runs that went wrong."""
        return [each.rerun for each in self.all_results if each.rerun]

    @property
    def stale(self) -> str | None:
        return next((each.stale for each in self.all_results if each.stale), None)

    @cached_property
    def targets(self) -> list[str]:
        """Those that its score is taken over."""
        return sorted({*self.scored, *self.expected}) if self.scored else []

    @property
    def coverage(self) -> float:
        """Each target weighs the same, and each repeat on it."""
        shares = [
            fmean([each.coverage for each in self.results.get(name, ())] or [0]) for name in self.targets
        ]
        return fmean(shares or [0])

    def runs(self, target: str, scope: frozenset[str] | None = None) -> list[Run]:
        """One for each repeat. Work that gave no result missed every label."""
        like = self.scored[target][0] if target in self.scored else self.expected[target]
        tried = self.results.get(target, ())
        return [each.run(scope) if each.has_score else like.of_nothing for each in tried] or [like.of_nothing]

    def finished(self, target: str) -> list[Stored]:
        """The repeats that a claim may rest on: the complete ones, if it has any."""
        scored = self.scored[target]
        return [each for each in scored if each.scorecard.status == "complete"] or scored

    @property
    def is_sample(self) -> bool:
        return any(each.evaluation.is_sample for each in self.all_results)

    @property
    def cases(self) -> tuple[float, float]:
        """The real and the safe cases that its ratios are about."""
        if any(is_uneven(each.evaluation, each.scorecard.family) for each in self.all_results):
            real = sum(item.weight for item in self.items if item.kind == "real")
            return real, sum(item.weight for item in self.items) - real
        tp, fp, fn, tn = (self.values[name] or 0 for name in ("tp", "fp", "fn", "tn"))
        return tp + fn, fp + tn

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
            f"{figures.share(self.coverage)} finished": self.scored and self.status != "complete",
            self.status.replace("_", " "): not self.scored and self.status != "complete",
            "sample": self.is_sample,
            "stale": self.stale,
            **{edit: True for each in self.all_results for edit in each.edits},
            **{f"rerun {each.status}": True for each in self.reruns},
        }
        return [caveat for caveat in applies if applies[caveat]]

    @cached_property
    def items(self) -> list[Item]:
        return lined_up([self])

    @cached_property
    def filed_under(self) -> tuple[Figures, str] | None:
        if not (batch := self._first.batch):
            return None
        missed = {name: [each] for name, each in self.expected.items() if name not in self.scored}
        rests_on = [
            {target: list(map(batch.name_of, repeats)) for target, repeats in part.items()}
            for part in (self.results, missed)
        ]
        if any(None in names for part in rests_on for names in part.values()):
            return None
        return batch.figures, fingerprint(rests_on, self.scorecard.scorecard_id)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        if len(self.all_results) == len(self.targets) == 1:
            card = self.scorecard
            return {name: Estimate(card.metrics[name], *ends) for name, ends in card.intervals.items()}
        return self._joint_estimates

    @remembered(lambda found: {name: Estimate(*each) for name, each in found.items()})
    def _joint_estimates(self) -> dict[str, Estimate]:
        cards = [each.scorecard for each in self.all_results]
        defined = [name for name in NAMES if any(card.metrics.get(name) is not None for card in cards)]
        found = estimate_weighed(self.items, defined)
        headline = self.scorecard.headline
        if len(self.targets) == 1 and headline in found:
            # The mean of the repeats' scores, as in SQL. The score of their mean counts is a little off it.
            mean = fmean(card.metrics.get(headline) or 0 for card in cards)
            found[headline] = Estimate(mean, min(mean, found[headline].low), max(mean, found[headline].high))
        return found

    @property
    def score(self) -> Estimate | None:
        return self.estimates.get(self.scorecard.headline)

    @property
    def value(self) -> float | None:
        return self.score.value if self.score else None

    @cached_property
    def values(self) -> dict[str, float | None]:
        """Its ratios, counts, tokens and cost. One that has no score may still have paid for calls."""
        totals = {name: self._count(name) for name in _COUNTS} | self.spending
        cost, found_bugs = totals["cost_usd"], totals["tp"]
        totals["usd_per_bug"] = cost / found_bugs if cost is not None and found_bugs else None
        return {**{name: found.value for name, found in self.estimates.items()}, **totals}

    @property
    def spending(self) -> dict[str, float | None]:
        sent, received, cost = map(self._spent, ("input_tokens", "output_tokens", "cost_usd"))
        return {
            "cost_usd": cost,
            "tokens": None if sent is None or received is None else round(sent + received),
        }

    def _count(self, name: str) -> float | None:
        """Over all targets, as the mean of the repeats."""
        if self.scorecard.metrics.get(name) is None:
            return None

        def on(target: str) -> float:
            like = self.scored[target][0] if target in self.scored else self.expected[target]
            cards = [each.scorecard if each.has_score else None for each in self.results.get(target, ())]
            return fmean(
                (card.metrics.get(name) or 0)
                if card
                else sum(match.outcome == name.upper() for match in like.of_nothing.matches)
                for card in cards or [None]
            )

        return sum(map(on, self.targets))

    def _spent(self, name: str) -> float | None:
        """Likewise. Unknown if it is for any result; a failure that left no figure is passed over."""
        spent: list[list[Any]] = [
            [
                value
                for each in repeats
                if (value := getattr(each.evaluation, name)) is not None or each.has_score
            ]
            for repeats in self.results.values()
        ]
        known = list(filter(None, spent))
        return sum(map(fmean, known)) if known and not any(None in each for each in known) else None

    @remembered(lambda found: found and Repeats(*found))
    def repeats(self) -> Repeats | None:
        count = max(map(len, self.results.values()))
        if count < 2 or not self.items:
            return None
        turns = (self._turn(turn).items for turn in range(count))
        each_score = (scores(items, self.scorecard.headline)[0] if items else 0 for items in turns)
        spread = [score for score in each_score if score is not None]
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
        results = {target: each[: turn + 1][-1:] for target, each in self.results.items()}
        own = {target: each[0] for target, each in self.scored.items()}
        return Contender(self.name, results, {**self.expected, **own})


def lined_up(contenders: Sequence[Contender]) -> list[Item]:
    """The items of the targets, and of the files in them, that all were given. Unfinished ones are missed."""
    items = {
        target: standing_for_suite(
            line_up(*(each.runs(target, _shared_scope(contenders, target)) for each in contenders)),
            [result for each in contenders for result in each.scored.get(target, ())],
        )
        for target in contenders[0].targets
        if all(target in each.targets for each in contenders)
    }
    return pooled(items, contenders[0].scorecard.headline)


def standing_for_suite(items: list[Item], results: Sequence[Stored]) -> list[Item]:
    """The items of these results on one target, weighed if any of them is an uneven sample."""
    uneven = next((each for each in results if is_uneven(each.evaluation, each.scorecard.family)), None)
    return weighed(items, uneven.labels) if uneven else items


def finished_by_all(contenders: Sequence[Contender]) -> list[Item]:
    """The items that every one of them finished."""
    items = {}
    for target in shared_targets(contenders):
        sides = [each.finished(target) for each in contenders]
        gaps = [each.unfinished for side in sides for each in side]
        without = Unfinished(
            frozenset().union(*(each.labels for each in gaps)),
            frozenset().union(*(each.units for each in gaps)),
        )
        scope = _shared_scope(contenders, target)
        items[target] = line_up(*([each.run(scope, without) for each in side] for side in sides))
    return pooled(items, contenders[0].scorecard.headline)


def _shared_scope(contenders: Sequence[Contender], target: str) -> frozenset[str] | None:
    scopes = [result.evaluation.scope for each in contenders for result in each.scored.get(target, ())]
    narrow = [frozenset(scope) for scope in scopes if scope is not None]
    return frozenset.intersection(*narrow) if narrow else None


def pooled(items: dict[str, list[Item]], headline: str) -> list[Item]:
    """The items of several targets, each target a cluster."""
    if len(items) == 1:
        return next(iter(items.values()))
    return [
        Item(
            item.kind,
            item.flags,
            # Each suite's categories weigh the same in a pooled owasp_score, also where their names agree.
            f"{target}: {item.category}" if headline == BY_CATEGORY else item.category,
            target,
            item.label_id,
            f"{target}: {item.cluster}" if by_case else None,
            item.weight,
        )
        for target, own in items.items()
        for by_case in [is_clustered(own)]
        for item in own
    ]


def shared_targets(contenders: Sequence[Contender]) -> list[str]:
    return [target for target in contenders[0].scored if all(target in other.scored for other in contenders)]
