"""Stored results, whose matches and findings are read only when they are needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.scorecard import Match, Scorecard
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.scoring.families import families
from vulnbench_dagster.stats.items import Run, as_counted
from vulnbench_dagster.store.loading import load_matches, load_outcome, read_as
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.store.relations.evaluations import EVALUATIONS
from vulnbench_dagster.store.relations.scores import SCORECARDS


@dataclass(frozen=True, eq=False)
class Stored:
    workspace: Workspace
    evaluation: Evaluation
    scorecard: Scorecard

    @property
    def has_score(self) -> bool:
        return self.scorecard.metrics.get("tp") is not None

    @property
    def footing(self) -> tuple[str, str, str]:
        """Scores can be set side by side only when they share it."""
        return self.evaluation.target, self.scorecard.label_hash, self.scorecard.policy

    @cached_property
    def matches(self) -> list[Match]:
        return load_matches(self.workspace, self.scorecard.scorecard_id)

    @cached_property
    def outcome(self) -> Outcome:
        return load_outcome(self.workspace, self.evaluation.evaluation_id)

    def run(self, scope: frozenset[str] | None = None) -> Run:
        """With a scope narrower than the evaluation's own, false alarms outside it are left out."""
        matches = as_counted(self.matches, self.scorecard.family)
        if not any(match.outcome == "FP" and match.label_id is None for match in matches):
            return Run(matches)
        findings = self.outcome.findings
        if scope is not None and scope != frozenset(self.evaluation.scope or ()):
            inside = {None, *(index for index, finding in enumerate(findings) if finding.file in scope)}
            matches = [match for match in matches if match.label_id or match.finding_index in inside]
        return Run(matches, findings)


def history(workspace: Workspace) -> list[Stored]:
    """Every scorecard, in the order of evaluation and then of scoring."""
    evaluations = {
        evaluation.evaluation_id: evaluation
        for entry in entries(workspace, "evaluation")
        for evaluation in read_as(Evaluation, entry, EVALUATIONS)
    }
    scorecards = (read_as(Scorecard, entry, SCORECARDS)[0] for entry in entries(workspace, "scorecard"))
    # A run beside us may have stored both since the evaluations were listed.
    found = [
        Stored(workspace, evaluations[each.evaluation_id], each)
        for each in scorecards
        if each.evaluation_id in evaluations
    ]
    return sorted(found, key=lambda each: (each.evaluation.evaluated_at, each.scorecard.scored_at))


def current(results: Iterable[Stored]) -> list[Stored]:
    """Of a history: the newest evaluation of each cell, variant and repeat, under each of its policies."""
    scorecards: dict[str, dict[str, Stored]] = {}
    newest = {}
    for each in results:
        scorecards.setdefault(each.evaluation.evaluation_id, {})[each.scorecard.policy] = each
        newest[each.evaluation.slot] = each.evaluation.evaluation_id
    return [each for evaluation_id in newest.values() for each in scorecards[evaluation_id].values()]


def pooled_metrics(results: Sequence[Stored]) -> dict[str, Any]:
    """Of results on several targets of one family, taken together."""
    family = families(results[0].workspace)[results[0].scorecard.family]
    return family.pooled([match for each in results for match in each.matches])
