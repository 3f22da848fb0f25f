"""When each case became public, set against the end of a model's training data."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.targets import known_targets
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.contenders import Contender, finished_by_all
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.stats.intervals import Estimate, estimate, unpaired_difference


@dataclass(frozen=True)
class Split:
    """A model's score on the cases that it may have read, and on those that it cannot have."""

    cutoff: date
    bugs: tuple[int, int]
    before: Estimate
    after: Estimate

    @property
    def advantage(self) -> Estimate:
        return unpaired_difference(self.before, self.after)

    @property
    def metrics(self) -> dict[str, float]:
        gap = self.advantage
        return {
            "bugs_before_cutoff": self.bugs[0],
            "bugs_after_cutoff": self.bugs[1],
            "score_before_cutoff": self.before.value,
            "score_after_cutoff": self.after.value,
            "cutoff_gap": gap.value,
            "cutoff_gap_low": gap.low,
            "cutoff_gap_high": gap.high,
        }

    def __str__(self) -> str:
        gap = self.advantage
        reading = "which could be chance"
        if not gap.low <= 0 <= gap.high:
            reading = "so it may remember the older ones" if gap.low > 0 else "so it does better on the newer"
        old, new = (
            f"{figures.ratio(score.value)} on {figures.counted(bugs, 'bug')}"
            for score, bugs in zip((self.before, self.after), self.bugs, strict=True)
        )
        return (
            f"it scores {old} from before its training cut-off of {self.cutoff}, and {new} from after it. "
            f"The gap is {figures.change(gap)}, {reading}."
        )


@dataclass(frozen=True)
class Dates:
    published: Callable[[str, str], date | None]
    """Of a whole target, given its name and family. A pair has a date of its own."""
    cutoffs: Mapping[str, date]
    """By each declared model's name and spec."""

    @classmethod
    def of(cls, workspace: Workspace) -> "Dates":
        targets = known_targets(workspace)

        @cache
        def published(name: str, family: str) -> date | None:
            target = targets.get(name)
            if target and not target.published and family == "audit":
                with suppress(BadInput):  # the data set is gone
                    day = read_labels(target, workspace)[1].details.get("published")
                    return date.fromisoformat(day) if day else None
            return target.published if target else None

        dated = [(name, each.spec, each.cutoff) for name, each in declared_models(workspace).items()]
        by_spec = {spec: day for _, spec, day in dated if spec and day}
        return cls(published, by_spec | {name: day for name, _, day in dated if day})

    def cutoff_of(self, contender: Contender) -> date | None:
        """An imported report names its model without the provider."""
        made = contender.evaluation
        if made.is_imported and made.model and made.model not in self.cutoffs:
            alike = (day for spec, day in self.cutoffs.items() if spec.endswith(f":{made.model}"))
            return max(alike, default=None)
        return self.cutoffs.get(made.model or "")

    def seen_in_training(self, contender: Contender) -> list[str]:
        """The targets that hold a case which its model may have read."""
        cutoff = self.cutoff_of(contender)
        return list(self.narrowed(contender, lambda day: day <= cutoff).scored) if cutoff else []

    def split(self, contender: Contender) -> Split | None:
        """On the work that it finished. None unless it has a score on both sides of its cut-off."""
        if not (cutoff := self.cutoff_of(contender)):
            return None
        parts = [self.narrowed(contender, takes) for takes in (cutoff.__ge__, cutoff.__lt__)]
        if not all(part.scored for part in parts):
            return None
        metric, items = contender.scorecard.headline, [finished_by_all([part]) for part in parts]
        before, after = (estimate(each, [metric]).get(metric) for each in items)
        old, new = (sum(item.kind == "real" for item in each) for each in items)
        return Split(cutoff, (old, new), before, after) if before and after else None

    def last_cutoff(self, contenders: Sequence[Contender]) -> date:
        """Raises `BadInput` unless every model among them has one."""
        found = []
        for each in contenders:
            model = each.evaluation.model
            if cutoff := self.cutoff_of(each):
                found.append(cutoff)
            elif model or each.uses_model:
                spec = f"api:PROVIDER:{model}" if each.evaluation.is_imported else model
                advice = f"Run `vulnbench models add {spec} --cutoff DATE`, or use" if model else "Use"
                raise BadInput(f"The training cut-off of {each.name} is not known. {advice} --after DATE.")
        if not found:
            raise BadInput("None of them uses a model, so there is no cut-off. Use --after DATE.")
        return max(found)

    def narrowed(self, contender: Contender, takes: Callable[[date], bool]) -> Contender:
        """Its results on the cases of those days, to be lined up. A case with no date is left out."""
        results = {}
        for target, repeats in contender.results.items():
            if contender.scorecard.family == "pairs":
                kept = [_with_pairs_of(each, takes) if each.has_score else each for each in repeats]
                if any(each.has_score and each.matches for each in kept):
                    results[target] = kept
            elif (day := self.published(target, contender.scorecard.family)) and takes(day):
                results[target] = repeats
        return replace(contender, results=results, expected={})


def _with_pairs_of(result: Stored, takes: Callable[[date], bool]) -> Stored:
    taken = {each.label_id for each in result.labels if takes(date.fromisoformat(each.details["published"]))}
    return replace(result, unstored=[match for match in result.matches if match.label_id in taken])
