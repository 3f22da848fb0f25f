"""Scores stored findings again, after a label was corrected or under another policy."""

from collections.abc import Sequence
from dataclasses import replace

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.score import family_of, score
from vulnbench_dagster.store.loading import newest_scorecard


def rescore(launch: Launch, evaluations: Sequence[Evaluation]) -> list[Result]:
    """Where the launch names no policy, each evaluation keeps that of its newest scorecard."""
    results = []
    for evaluation in evaluations:
        previous = newest_scorecard(launch.workspace, evaluation.evaluation_id)
        settings = launch.settings
        if (
            not settings.policy
            and previous
            and previous.policy in family_of(launch, evaluation.target).policies
        ):
            settings = settings.model_copy(update={"policy": previous.policy})
        results.append(score(replace(launch, settings=settings), evaluation))
        launch.results.setdefault(evaluation.cell, []).append(results[-1])
    return results
