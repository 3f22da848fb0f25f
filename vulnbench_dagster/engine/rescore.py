"""Scores stored findings again, after a label was corrected or under another policy."""

from collections.abc import Sequence

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.score import score
from vulnbench_dagster.store.loading import newest_scorecard


def rescore(context: Context, evaluations: Sequence[Evaluation]) -> list[Result]:
    """Where the request names no policy, each evaluation keeps that of its newest scorecard."""
    return [score(_under_its_policy(context, each), each) for each in evaluations]


def _under_its_policy(context: Context, evaluation: Evaluation) -> Context:
    previous = (
        None if context.settings.policy else newest_scorecard(context.workspace, evaluation.evaluation_id)
    )
    if previous and previous.policy in context.family(evaluation.target).policies:
        return context.with_settings(policy=previous.policy)
    return context
