"""Gives a result to a cell whose steps did not, so that no cell goes missing from a run."""

from dataclasses import replace

from vulnbench_dagster.core.errors import CellFailed, VulnbenchError
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.scorecard import Result, Scorecard
from vulnbench_dagster.pipeline.evaluations import blank, of_error
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.score import score
from vulnbench_dagster.store.saving import save_evaluation


def record_failure(launch: Launch, cell: Cell, reason: str) -> Result:
    """Where even this cannot be stored, as on a full disk, the result is only returned."""
    evaluation = replace(blank(launch, cell, 1), **of_error(CellFailed(reason)))
    try:
        if cell not in launch.evaluations:
            save_evaluation(launch.workspace, evaluation, Outcome())
            return score(launch, evaluation)
    except (OSError, VulnbenchError):
        pass
    unstored = Scorecard(
        evaluation_id=evaluation.evaluation_id,
        status="failed",
        error=evaluation.error,
        family="",
        policy="",
        label_hash="",
        headline="f1",
        metrics={},
        scoring_hash="",
    )
    return Result(evaluation, unstored)
