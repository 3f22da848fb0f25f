"""Writes evaluations, scorecards and labels to the log."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vulnbench_dagster.core.evaluation import CallUse, Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.scorecard import Match, Result
from vulnbench_dagster.core.tool_use import ToolUse
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store import log
from vulnbench_dagster.store.relations import CELL_COLUMNS
from vulnbench_dagster.store.relations.evaluations import EVALUATION_CALLS, EVALUATIONS, FINDINGS, UNITS
from vulnbench_dagster.store.relations.scores import LABELS, MATCHES, METRIC_COLUMNS, SCORECARDS
from vulnbench_dagster.store.relations.tool_calls import TOOL_CALLS
from vulnbench_dagster.store.rows import Rows
from vulnbench_dagster.store.schema import relations


def save_evaluation(
    workspace: Workspace,
    evaluation: Evaluation,
    outcome: Outcome,
    calls: Sequence[CallUse] = (),
    tool_calls: Sequence[ToolUse] = (),
) -> None:
    cell = _cell(evaluation)
    tables = [
        Rows(EVALUATIONS, [evaluation]),
        Rows(FINDINGS, outcome.findings, cell, {"finding_index": range(len(outcome.findings))}),
        Rows(UNITS, outcome.units, cell),
        Rows(EVALUATION_CALLS, calls, cell),
        Rows(TOOL_CALLS, tool_calls, cell),
    ]
    log.append(workspace, "evaluation", evaluation.slot, tables, evaluation.evaluation_id)


def save_scorecard(
    workspace: Workspace,
    result: Result,
    matches: Sequence[Match] = (),
    tables: Mapping[str, Sequence[object]] | None = None,
) -> None:
    """`tables` are rows for further relations, by name."""
    evaluation, scorecard = result.evaluation, result.scorecard
    low, high = scorecard.intervals.get(scorecard.headline, (None, None))
    headline = {"score": scorecard.metrics.get(scorecard.headline), "score_low": low, "score_high": high}
    metrics = scorecard.metrics | headline
    flat = vars(evaluation) | vars(scorecard) | {each.name: metrics.get(each.name) for each in METRIC_COLUMNS}
    keys = _cell(evaluation) | {"scorecard_id": scorecard.scorecard_id, "policy": scorecard.policy}

    def rows() -> Iterator[Rows]:
        yield Rows(SCORECARDS, [scorecard], flat)
        yield Rows(MATCHES, matches, keys)
        for name, items in (tables or {}).items():
            yield Rows(relations()[name], items, keys)

    log.append(workspace, "scorecard", evaluation.evaluation_id, rows(), scorecard.scorecard_id)


def save_labels(workspace: Workspace, target: str, truth: GroundTruth) -> None:
    """Each version of a target's labels is stored once."""
    series = fingerprint(target, truth.hash)
    if not all(entry.is_abridged for entry in log.entries(workspace, "labels", series)):
        return
    shared: dict[str, Any] = {"target": target, "label_hash": truth.hash}
    shared |= {"model_labelled": truth.model_labelled, "partial": truth.partial}
    with workspace.lock(series):
        held = log.entries(workspace, "labels", series)
        if all(entry.is_abridged for entry in held):
            for entry in held:
                log.discard(workspace, entry.path)
            log.append(workspace, "labels", series, [Rows(LABELS, truth.labels, shared)])


def _cell(evaluation: Evaluation) -> dict[str, Any]:
    return {column.name: getattr(evaluation, column.name) for column in CELL_COLUMNS}
