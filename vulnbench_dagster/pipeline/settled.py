"""Finds that a request has nothing left to materialize, without the seconds that Dagster takes to start."""

import os
from collections.abc import Sequence
from pathlib import Path

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.pipeline.detect import current_evaluation
from vulnbench_dagster.pipeline.job import Job, repeats_of
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.score import scoring_hash
from vulnbench_dagster.store.derived import read_queries
from vulnbench_dagster.store.loading import newest_scorecard
from vulnbench_dagster.store.publisher import publish


def note_settled(launch: Launch, results: Sequence[Result]) -> None:
    """Call once Dagster has materialized these results, and the database holds them."""
    _mark(launch, results).touch()


def settled_results(launch: Launch, cells: Sequence[Cell]) -> list[Result] | None:
    """The stored results, when each is complete and current and Dagster shows it already."""
    if launch.settings.checkpoint or any(launch.knob_values(cell.target).get("scan_out") for cell in cells):
        return None
    results = []
    for cell in cells:
        for repeat in repeats_of(launch, cell):
            if not (result := _current_result(launch, cell, repeat)):
                return None
            results.append(result)
    return results if _mark(launch, results).exists() and not publish(launch.workspace).errors else None


def _current_result(launch: Launch, cell: Cell, repeat: int) -> Result | None:
    try:
        evaluation = current_evaluation(Job.of(launch, cell), repeat)
        card = evaluation and newest_scorecard(launch.workspace, evaluation.evaluation_id)
        if (
            evaluation
            and card
            and (card.status, card.scoring_hash) == ("complete", scoring_hash(launch, cell.target))
        ):
            return Result(evaluation, card)
    except VulnbenchError:
        pass  # The run meets it again, and stores it.
    return None


def _mark(launch: Launch, results: Sequence[Result]) -> Path:
    """Beside Dagster's history, so that deleting the one deletes the other."""
    workspace = launch.workspace
    name = fingerprint(
        sorted(result.scorecard.scorecard_id for result in results),
        [launch.corpus(name).target for name in sorted({result.evaluation.target for result in results})],
        read_queries(workspace),
        os.environ.get("DAGSTER_HOME"),
    )
    return workspace.folder("dagster", "history", "settled") / name
