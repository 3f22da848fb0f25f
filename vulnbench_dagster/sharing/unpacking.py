"""Adds a bundle's results to the log. Nothing enters before all of the bundle has been read and checked."""

import hashlib
import time
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from polars.exceptions import PanicException, PolarsError
from pydantic import TypeAdapter, ValidationError

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.core.errors import BadInput, VulnbenchError, explain
from vulnbench_dagster.core.evaluation import CallUse, Evaluation
from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.scorecard import Match, Scorecard
from vulnbench_dagster.core.tool_use import ToolUse
from vulnbench_dagster.core.votes import Vote
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import MAX_INPUT_BYTES
from vulnbench_dagster.sharing.holdings import evaluation_of, journal_calls
from vulnbench_dagster.sharing.manifest import FORMAT, KINDS, MANIFEST, MEMBER, Manifest
from vulnbench_dagster.sharing.tables import Tables, tables_of, to_write
from vulnbench_dagster.sharing.withholding import without_kept_files
from vulnbench_dagster.store import log
from vulnbench_dagster.store.entry import ABRIDGED, Entry, content_of
from vulnbench_dagster.store.relations.evaluations import MODEL_CALLS
from vulnbench_dagster.store.relations.tool_calls import TOOL_CALLS
from vulnbench_dagster.store.schema import relations

_CLOCK_SKEW_NS = 3600 * 10**9
_ROW_TYPES: dict[str, dict[str, type]] = {
    "labels": {"labels": Label},
    "evaluation": {
        "evaluations": Evaluation,
        "findings": Finding,
        "units": Unit,
        "evaluation_calls": CallUse,
        "tool_calls": ToolUse,
    },
    "calls": {"model_calls": Call},
    "scorecard": {"scorecards": Scorecard, "matches": Match, "votes": Vote},
}
"""What each kind of entry holds, its main relation first."""


@dataclass(frozen=True)
class Unpacked:
    added: list[Evaluation]
    known: int
    """Evaluations that the workspace held before."""
    filled: int
    """Of those, the ones that gained text which an earlier bundle had left out."""
    scorecards: int
    """Those that were added."""
    superseded: list[str]
    """The cells in which an added result takes the place of an older one."""


def unpack(workspace: Workspace, path: Path) -> Unpacked:
    if not path.is_file():
        raise BadInput(f"The bundle {path} does not exist.")
    with log.drafting(workspace) as draft:
        try:
            contents = _read(path, draft)
        except _UNREADABLE as error:
            why = explain(error) if isinstance(error, ValidationError) else str(error).rstrip(".")
            raise BadInput(f"{path} is no bundle, or is damaged: {why}. Nothing was imported.") from error
        with workspace.lock("import"):
            return _add(workspace, contents)


_UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
    *(LookupError, TypeError, ValueError, AttributeError, VulnbenchError, PolarsError, PanicException),
)


def _read(path: Path, folder: Path) -> dict[Entry, Tables]:
    with zipfile.ZipFile(path) as bundle:
        if sum(each.file_size for each in bundle.infolist()) > MAX_INPUT_BYTES:
            raise ValueError("it holds more than the limit of 1 GB")
        manifest = Manifest.model_validate_json(bundle.read(MANIFEST))
        if manifest.vulnbench_bundle != FORMAT:
            raise ValueError(f"its format is {manifest.vulnbench_bundle}, and this release reads {FORMAT}")
        if sorted(bundle.namelist()) != sorted([MANIFEST, *manifest.sha256]):
            raise ValueError("its files are not those that its manifest lists")
        for member, checksum in manifest.sha256.items():
            if not (found := MEMBER.fullmatch(member)) or found[2] not in relations():
                raise ValueError(f"this release knows no file such as {member[:120]!r}")
            if hashlib.sha256(content := bundle.read(member)).hexdigest() != checksum:
                raise ValueError(f"{member} does not have its checksum")
            (folder / found[1]).mkdir(parents=True, exist_ok=True)
            (folder / member).write_bytes(content)
    found_entries = (Entry(folder, each.name) for each in sorted(folder.iterdir()))
    contents = {entry: tables_of(entry) for entry in found_entries}
    evaluations = {entry.id for entry in contents if entry.kind == "evaluation"}
    for entry, tables in contents.items():
        _check(entry, tables, evaluations)
        if entry.name in manifest.abridged:
            (entry.path / ABRIDGED).touch()
        # Written again, so that the log holds only files of our own making, with the columns' true types.
        _rewritten(entry).write_bytes(content_of(to_write(tables), abridged=entry.is_abridged))
    return contents


def _rewritten(entry: Entry) -> Path:
    return entry.path / "rewritten"


def _check(entry: Entry, tables: Tables, evaluations: set[str]) -> None:
    if entry.time > time.time_ns() + _CLOCK_SKEW_NS:  # it would hide every run until then
        raise ValueError(f"the {entry.kind} {entry.id} is dated in the future")
    types = _ROW_TYPES[entry.kind]
    if tables.keys() - types.keys() or len(tables) != len(list(entry.path.iterdir())):
        raise ValueError(f"the {entry.kind} {entry.id} holds a table that is empty or does not belong there")
    (first, *others), *_ = [_rows(kind).validate_python(tables.get(name, [])) for name, kind in types.items()]
    owner = evaluation_of(entry)
    fits = not owner or owner in evaluations
    fits &= all(row.get("evaluation_id") in (owner, None) for rows in tables.values() for row in rows)
    if entry.kind == "evaluation":
        alarms = sum(row["verdict"] != "not_supported" for row in tables.get("findings", ()))
        fits &= not others and first.slot == entry.series and first.n_findings in (None, alarms)
        tables["evaluations"][0]["trace"] = without_kept_files(first.trace)
    elif entry.kind == "scorecard":
        fits &= not others and first.scorecard_id == entry.id
    elif entry.kind == "labels":
        fits &= {fingerprint(row["target"], row["label_hash"]) for row in tables["labels"]} == {entry.series}
    if not fits:
        raise ValueError(f"the {entry.kind} {entry.id} does not agree with the rest of it")


@cache
def _rows(kind: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(list[kind])


def _add(workspace: Workspace, contents: dict[Entry, Tables]) -> Unpacked:
    held = {_identity(entry): entry for entry in log.entries(workspace)}
    newest = {entry.series: entry.time for entry in held.values() if entry.kind == "evaluation"}
    paid = _call_ids(workspace) if any(entry.kind == "calls" for entry in contents) else set()
    added, superseded, filled = defaultdict(list), set(), 0
    for entry in sorted(contents, key=lambda entry: (KINDS.index(entry.kind), entry.time)):
        tables, name, before = contents[entry], entry.name, held.get(_identity(entry))
        if before and not _says_more(entry, tables, before):
            continue
        content = _rewritten(entry).read_bytes()
        if entry.kind == "calls":
            # They stay out of the journal, so they answer no call of this workspace and are not on its bill.
            rows = [row | {"cost_usd": 0.0} for row in tables[MODEL_CALLS.name] if row["call_id"] not in paid]
            if not rows:
                continue
            paid |= {str(row["call_id"]) for row in rows}
            content = content_of(to_write({MODEL_CALLS.name: rows}), abridged=entry.is_abridged)
        if before:  # under a new name, by which the database learns of it
            name = f"{before.time + 1}.{name.partition('.')[2]}"
            log.discard(workspace, before.path)
            filled += entry.kind == "evaluation"
        else:
            added[entry.kind].append(tables)
            if entry.kind == "evaluation" and newest.get(entry.series, entry.time) < entry.time:
                superseded.add(str(_evaluation(tables).cell))
        held[_identity(entry)] = log.enter(workspace, name, content)
    known = sum(entry.kind == "evaluation" for entry in contents) - len(added["evaluation"])
    new = list(map(_evaluation, added["evaluation"]))
    return Unpacked(new, known, filled, len(added["scorecard"]), sorted(superseded))


def _says_more(entry: Entry, tables: Tables, held: Entry) -> bool:
    """Words come with `--with-text`, and an agent's tool results only with `--with-prompts`."""
    if entry.is_abridged or held.is_abridged:
        return not entry.is_abridged
    return _has_results(tables.get(TOOL_CALLS.name, [])) and not _has_results(held.read(TOOL_CALLS))


def _has_results(tool_calls: list[dict[str, Any]]) -> bool:
    return any(row["result"] for row in tool_calls)


def _identity(entry: Entry) -> tuple[str, str]:
    """Two workspaces that read the same labels each store them under an id of their own."""
    return entry.kind, entry.series if entry.kind == "labels" else entry.id


def _evaluation(tables: Tables) -> Evaluation:
    found: Evaluation = _rows(Evaluation).validate_python(tables["evaluations"])[0]
    return found


def _call_ids(workspace: Workspace) -> set[str]:
    imported = {
        row["call_id"] for entry in log.entries(workspace, "calls") for row in entry.read(MODEL_CALLS)
    }
    return imported | {call.call_id for _, call in journal_calls(workspace)}
