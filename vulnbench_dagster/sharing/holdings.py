"""What belongs to a result: its entries in the log, its calls in the journal, and the raw output kept."""

import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.journal import parse_call
from vulnbench_dagster.plumbing.segments import segments, whole_lines
from vulnbench_dagster.store.entry import Entry
from vulnbench_dagster.store.loading import read_as
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.store.relations.evaluations import EVALUATION_CALLS, EVALUATIONS
from vulnbench_dagster.store.relations.scores import SCORECARDS
from vulnbench_dagster.store.relations.votes import VOTES


def all_evaluations(workspace: Workspace) -> list[Evaluation]:
    """Superseded ones too, oldest first."""
    return [read_as(Evaluation, entry, EVALUATIONS)[0] for entry in entries(workspace, "evaluation")]


def evaluation_of(entry: Entry) -> str | None:
    """The id of the evaluation that an entry is, or is about."""
    return {"evaluation": entry.id, "scorecard": entry.series, "calls": entry.series}.get(entry.kind)


def labels_behind(results: Iterable[Entry]) -> set[str]:
    """The series of each version of labels that these were scored on."""
    return {
        fingerprint(row["target"], row["label_hash"]) for entry in results for row in entry.read(SCORECARDS)
    }


def calls_behind(results: Iterable[Entry]) -> set[str]:
    """The ids of the detectors' calls and of the judges'."""
    rows = (
        row for entry in results for relation in (EVALUATION_CALLS, VOTES) for row in entry.read(relation)
    )
    return {row["call_id"] for row in rows if row["call_id"]}


def journal_calls(workspace: Workspace) -> Iterator[tuple[Path, Call]]:
    for segment in segments(workspace.state / "journal", "*/*.jsonl"):
        yield from ((segment, call) for _, line in whole_lines(segment) if (call := parse_call(line)))


def scans(workspace: Workspace) -> list[Path]:
    """Each scan's folder, and each copy of an imported report."""
    folders = [path for path in workspace.state.glob("scans/*") if path.name != "imported"]
    return [*folders, *workspace.state.glob("scans/imported/*.raw")]


def tool_runs(workspace: Workspace) -> list[Path]:
    """What declared tools wrote. Like a call, a run may have cost money."""
    return list(workspace.state.glob("raw/tools/*"))


def named_by(evaluations: Collection[Evaluation], kept: Iterable[Path]) -> set[Path]:
    """Their names hold hashes. Looking for those, no path that a record gives is ever followed."""
    mentions = json.dumps([(each.trace, each.error) for each in evaluations], ensure_ascii=False)
    return {path for path in kept if path.name in mentions}


def size_of(paths: Iterable[Path]) -> int:
    return sum(each.lstat().st_size for path in paths for each in (path, *path.rglob("*")) if each.is_file())
