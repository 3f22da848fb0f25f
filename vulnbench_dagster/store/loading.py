"""Reads evaluations, scorecards and labels back from the log, which the database may lag behind."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any, TypeVar, cast

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Finding, Outcome, Unit
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match, Result, Scorecard
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.entry import Entry
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.store.relations.evaluations import EVALUATIONS, FINDINGS, UNITS
from vulnbench_dagster.store.relations.scores import LABELS, MATCHES, SCORECARDS
from vulnbench_dagster.store.schema import Relation, relations
from vulnbench_dagster.store.standing import standing

Row = TypeVar("Row")


def read_as(row_type: type[Row], entry: Entry, relation: Relation) -> list[Row]:
    kind: Any = row_type
    names = {field.name for field in fields(kind)}
    own = replace(relation, columns=tuple(column for column in relation.columns if column.name in names))
    return [kind(**row) for row in entry.read(own)]


def _record(row_type: type[Row], entry: Entry, relation: Relation) -> Row:
    """An entry's one row. The sensor asks for those of every cell at each look, and few are new."""
    try:
        written = entry.path.stat().st_mtime_ns
    except FileNotFoundError:
        return read_as(row_type, entry, relation)[0]
    return cast(Row, _remembered(cast(type, row_type), entry, relation.name, written))


@lru_cache(maxsize=16_384)
def _remembered(row_type: type, entry: Entry, relation: str, _written: int) -> object:
    return read_as(row_type, entry, relations()[relation])[0]


def load_evaluation(workspace: Workspace, evaluation_id: str) -> Evaluation:
    return _record(Evaluation, _entry(workspace, "evaluation", evaluation_id), EVALUATIONS)


def newest_first(workspace: Workspace, slot: str) -> Iterator[Evaluation]:
    found = entries(workspace, "evaluation", slot)
    return (_record(Evaluation, each, EVALUATIONS) for each in reversed(found))


def newest_evaluation(workspace: Workspace, slot: str) -> Evaluation | None:
    return next(newest_first(workspace, slot), None)


def current_evaluations(workspace: Workspace) -> list[Evaluation]:
    """The one that stands for each cell, variant and repeat."""
    series = defaultdict(list)
    for entry in reversed(entries(workspace, "evaluation")):
        series[entry.series].append(entry)
    read = ((_record(Evaluation, each, EVALUATIONS) for each in tried) for tried in series.values())
    return [each for each in map(standing, read) if each][::-1]


def load_outcome(workspace: Workspace, evaluation_id: str) -> Outcome:
    return Outcome(load_findings(workspace, evaluation_id), load_units(workspace, evaluation_id))


def load_findings(workspace: Workspace, evaluation_id: str) -> list[Finding]:
    return read_as(Finding, _entry(workspace, "evaluation", evaluation_id), FINDINGS)


def load_units(workspace: Workspace, evaluation_id: str) -> list[Unit]:
    return read_as(Unit, _entry(workspace, "evaluation", evaluation_id), UNITS)


def newest_scorecard(workspace: Workspace, evaluation_id: str) -> Scorecard | None:
    found = entries(workspace, "scorecard", evaluation_id)
    return _record(Scorecard, found[-1], SCORECARDS) if found else None


def scorecards_of(workspace: Workspace, evaluation_id: str) -> list[Scorecard]:
    return [_record(Scorecard, each, SCORECARDS) for each in entries(workspace, "scorecard", evaluation_id)]


def current_results(workspace: Workspace) -> list[Result]:
    """Each current evaluation that has been scored, with its newest scorecard."""
    newest = {entry.series: entry for entry in entries(workspace, "scorecard")}
    return [
        Result(evaluation, _record(Scorecard, entry, SCORECARDS))
        for evaluation in current_evaluations(workspace)
        if (entry := newest.get(evaluation.evaluation_id))
    ]


def load_matches(workspace: Workspace, scorecard_id: str) -> list[Match]:
    return read_as(Match, _entry(workspace, "scorecard", scorecard_id), MATCHES)


def load_labels(workspace: Workspace, target: str, label_hash: str) -> list[Label]:
    found = entries(workspace, "labels", fingerprint(target, label_hash))
    return read_as(Label, found[0], LABELS) if found else []


def _entry(workspace: Workspace, kind: str, id: str) -> Entry:
    if id and (found := entries(workspace, kind, id=id)):
        return found[0]
    raise BadInput(f"The store has no {kind} with the id {id!r}.")
