"""One detector's judged audits, taken together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vulnbench_dagster.llm.session import total
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.grouping import contenders_of
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.scoring.audit_metrics import audit_metrics
from vulnbench_dagster.scoring.metrics import ratio


@dataclass(frozen=True)
class Judged:
    name: str
    results: list[Stored]
    """One for each project, also where there is no score."""

    @property
    def scored(self) -> list[Stored]:
        return [each for each in self.results if each.has_score]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return audit_metrics(match for each in self.scored for match in each.matches)

    @property
    def judging(self) -> dict[str, str]:
        """Who judged, how firmly, and at what cost, as it is shown."""
        records = [each.scorecard.scoring for each in self.scored]

        def share(among: str) -> str:
            ballots, split = (sum(each[name] for each in records) for name in (among, "ballots_split"))
            return figures.ratio(ratio(ballots - split, ballots))

        costs = (each.scorecard.metrics["judge_cost_usd"] for each in self.scored)
        kappas: list[Any] = [each.scorecard.metrics.get("judge_kappa") for each in self.scored] or [None]
        return {
            "Judge": ", ".join(sorted({each["judge"] for each in records})),
            "Votes": figures.count(sum(each["votes"] for each in records)),
            "Agreement": share("ballots"),
            "On matches": share("ballots_with_match"),
            "Kappa with people": "not measured" if None in kappas else figures.ratio(min(kappas)),
            "Judge's cost": figures.dollars(total(costs)),
        }


def judged_of(results: Iterable[Stored]) -> list[Judged]:
    """One for each detector and repeat that has met audit labels."""
    judged = []
    for contender in contenders_of(each for each in results if each.scorecard.family == "audit"):
        repeats = defaultdict(list)
        for each in contender.all_results:
            repeats[each.evaluation.repeat].append(each)
        judged += [
            Judged(contender.name + (f" · repeat {repeat}" if len(repeats) > 1 else ""), members)
            for repeat, members in sorted(repeats.items())
        ]
    return judged


def project_of(result: Stored) -> str:
    """Its id in the data set, which a target with a name of its own does not show."""
    return str(result.scorecard.scoring.get("project") or result.evaluation.target)
