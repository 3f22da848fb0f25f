"""Puts chosen results in a bundle."""

import hashlib
import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import known_targets
from vulnbench_dagster.plumbing.files import MAX_INPUT_BYTES
from vulnbench_dagster.sharing import holdings
from vulnbench_dagster.sharing.manifest import FORMAT, MANIFEST, Manifest
from vulnbench_dagster.sharing.tables import Tables, tables_of, to_write
from vulnbench_dagster.sharing.withholding import Paths, abridged, cleaned, paths_in
from vulnbench_dagster.store.entry import Entry
from vulnbench_dagster.store.loading import newest_first
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.store.parquet import as_parquet
from vulnbench_dagster.store.relations.evaluations import MODEL_CALLS
from vulnbench_dagster.store.selection import Selection
from vulnbench_dagster.store.standing import standing


def pack(workspace: Workspace, selection: Selection, *, text: bool = False, prompts: bool = False) -> bytes:
    """The evaluations, with all their scorecards and the labels of those."""
    chosen = selection.evaluations(workspace)
    if not selection.evaluation_id:  # behind a rerun that failed, an earlier one stands for the cell
        chosen += filter(None, [standing(newest_first(workspace, each.slot)) for each in chosen])
    manifest = Manifest(vulnbench_bundle=FORMAT, abridged=[], sha256={})
    size, packed = 0, io.BytesIO()
    with zipfile.ZipFile(packed, "w") as bundle:
        for entry, tables in _contents(workspace, chosen, prompts):
            for row in () if prompts else tables.get("tool_calls", ()):
                row["result"] = ""  # it is source code, and part of a prompt
            if not (text or prompts):
                is_judged = any(row["scoring"].get("judge") for row in tables.get("scorecards", ()))
                for name, rows in tables.items():
                    rows[:] = [abridged(name, row, is_judged=is_judged) for row in rows]
            if entry.is_abridged or not (text or prompts):
                manifest.abridged.append(entry.stem)
            for name, content in _files(tables).items():
                bundle.writestr(member := f"{entry.stem}/{name}", content)
                manifest.sha256[member] = hashlib.sha256(content).hexdigest()
                if (size := size + len(content)) > MAX_INPUT_BYTES:
                    raise BadInput("These results are more than a bundle's limit of 1 GB. Choose fewer.")
        bundle.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return packed.getvalue()


def _contents(
    workspace: Workspace, chosen: Sequence[Evaluation], prompts: bool
) -> Iterator[tuple[Entry, Tables]]:
    log, declared = entries(workspace), known_targets(workspace)
    by_evaluation, by_target = defaultdict(list), defaultdict(set)
    for entry in log:
        if entry.kind != "calls":
            by_evaluation[holdings.evaluation_of(entry)].append(entry)
    for each in chosen:
        by_target[each.target].add(each.evaluation_id)
    results = [entry for each in chosen for entry in by_evaluation[each.evaluation_id]]
    calls = _calls(workspace, results) if prompts else {}
    for target, ids in by_target.items():
        places = [declared[target].source] if target in declared else []
        folders = [*filter(None, places), workspace.root, Path.home()]
        series = holdings.labels_behind(entry for id in ids for entry in by_evaluation[id])
        labels = {each: tables_of(each) for each in log if each.kind == "labels" and each.series in series}
        labelled = {path for tables in labels.values() for path in paths_in(tables)}
        yield from _cleaned(labels, Paths(folders, labelled, ()))
        for id in sorted(ids):
            own = {entry: tables_of(entry) for entry in by_evaluation[id]}
            first = by_evaluation[id][0]
            if used := [calls[each] for each in sorted(holdings.calls_behind(own) & calls.keys())]:
                own[Entry(first.log, f"{first.time}.calls.{id}.{id}")] = {MODEL_CALLS.name: used}
            yield from _cleaned(own, Paths(folders, paths_in(own[first]), labelled))


def _calls(workspace: Workspace, results: Sequence[Entry]) -> dict[str, dict[str, object]]:
    wanted = holdings.calls_behind(results)
    imported = (row for entry in entries(workspace, "calls") for row in entry.read(MODEL_CALLS))
    own = (vars(call) for _, call in holdings.journal_calls(workspace))
    return {row["call_id"]: row for rows in (imported, own) for row in rows if row["call_id"] in wanted}


def _cleaned(contents: dict[Entry, Tables], paths: Paths) -> Iterator[tuple[Entry, Tables]]:
    for entry, tables in contents.items():
        yield entry, {name: [cleaned(name, row, paths) for row in rows] for name, rows in tables.items()}


def _files(tables: Tables) -> dict[str, bytes]:
    return dict(sorted((f"{rows.relation.name}.parquet", as_parquet(rows)) for rows in to_write(tables)))
