"""Brings `vulnbench.duckdb` up to date: adds what is new to an earlier build, then switches to it."""

import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import duckdb

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import CellState
from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.segments import segments, size_of
from vulnbench_dagster.store import leaderboard
from vulnbench_dagster.store.cell_states import saved_states
from vulnbench_dagster.store.derived import build_derived, literal, read_queries
from vulnbench_dagster.store.entry import Entry
from vulnbench_dagster.store.filling import create_relation, insert_calls, insert_entries, replace_rows
from vulnbench_dagster.store.format import claim_format
from vulnbench_dagster.store.generations import (
    Contents,
    Generation,
    current_generation,
    new_path,
    old_folders,
    spare_generation,
    switch_to,
    take_over,
)
from vulnbench_dagster.store.last_look import last_look
from vulnbench_dagster.store.log import entry_names
from vulnbench_dagster.store.relations.cells import CELLS
from vulnbench_dagster.store.relations.evaluations import MODEL_CALLS
from vulnbench_dagster.store.relations.scores import STANDINGS
from vulnbench_dagster.store.rows import Rows
from vulnbench_dagster.store.schema import relations

# The oldest that compresses long texts, such as prompts.
_STORAGE = "v1.2.0"
_WHILE_FILLING: dict[str, Any] = {"memory_limit": "400MB", "threads": 2}
# How many bytes of the database could be copied in the time that it takes to load these.
_COPIED_FOR_AN_ENTRY = 1_000_000
_COPIED_FOR_A_JOURNAL_BYTE = 50


def publish(workspace: Workspace, *, force: bool = False) -> Generation:
    """Does nothing when the database is current, unless forced."""
    current = current_generation(workspace)
    if current and not force and current.contents == _wanted(workspace):
        return current
    claim_format(workspace)
    with workspace.lock("publisher"):
        base, wanted = current_generation(workspace), _wanted(workspace)
        if base and not force and base.contents == wanted:
            return base
        path = new_path(workspace)
        try:
            generation = _build(workspace, path, _start_from(workspace, path, base, wanted), wanted)
            switch_to(workspace, generation)
        except duckdb.Error as error:
            raise VulnbenchError(
                f"Cannot publish {workspace.database}; the log is intact. {error}"
            ) from error
        finally:
            for folder in old_folders(workspace):
                shutil.rmtree(folder, ignore_errors=True)
        return generation


def _wanted(workspace: Workspace) -> Contents:
    journal, prices = workspace.state / "journal", workspace.resources / "prices.toml"
    look = last_look(workspace)
    return Contents(
        schema=fingerprint(relations(), leaderboard.VERSION, _STORAGE),
        entries=entry_names(workspace),
        journal={f"{each.parent.name}/{each.name}": size_of(each) for each in segments(journal, "*/*.jsonl")},
        queries=read_queries(workspace),
        prices=file_hash(prices) if prices.is_file() else "",
        cells=saved_states(workspace),
        stale=look.stale,
        standings=look.standings or [],
    )


def _extends(wanted: Contents, held: Contents) -> bool:
    return (
        wanted.schema == held.schema
        and set(wanted.entries) >= set(held.entries)
        and all(wanted.journal.get(segment, -1) >= size for segment, size in held.journal.items())
    )


def _start_from(
    workspace: Workspace, path: Path, current: Generation | None, wanted: Contents
) -> Generation | None:
    """Puts an earlier build at `path`, where there is one to add to, and returns what it holds."""
    if not current or not _extends(wanted, current.contents):
        return None
    spare = spare_generation(workspace)
    if spare and _extends(wanted, spare.contents) and _is_near(spare, current) and take_over(spare, path):
        return spare
    shutil.copyfile(current.path, path)
    return current


def _is_near(spare: Generation, current: Generation) -> bool:
    """Whether catching up is less work than a copy."""
    if spare.contents.prices != current.contents.prices:
        return False
    entries_behind = len(current.contents.entries) - len(spare.contents.entries)
    journal_behind = sum(current.journal_read.values()) - sum(spare.journal_read.values())
    work = entries_behind * _COPIED_FOR_AN_ENTRY + journal_behind * _COPIED_FOR_A_JOURNAL_BYTE
    return work < current.path.stat().st_size


def _build(workspace: Workspace, path: Path, base: Generation | None, wanted: Contents) -> Generation:
    held = base.contents if base else Contents(schema=wanted.schema)
    log, published = workspace.state / "log", set(held.entries)
    new = [name for name in wanted.entries if name not in published]
    with duckdb.connect(config=_WHILE_FILLING | {"temp_directory": str(path.with_name("spill"))}) as database:
        database.execute(f"ATTACH {literal(str(path))} AS store (STORAGE_VERSION '{_STORAGE}'); USE store")
        database.execute("SET enable_progress_bar = false; BEGIN")
        for relation in () if base else relations().values():
            create_relation(database, relation)
        insert_entries(database, workspace, new)
        read = dict(base.journal_read if base else {})
        if wanted.prices != held.prices:
            replace_rows(database, Rows(MODEL_CALLS, []))
            read = {}
        grown = {name: read.get(name, 0) for name, size in wanted.journal.items() if size > read.get(name, 0)}
        read |= insert_calls(database, workspace, grown)
        replace_rows(database, Rows(CELLS, [CellState(**row) for row in wanted.cells]))
        replace_rows(database, Rows(STANDINGS, [SimpleNamespace(**row) for row in wanted.standings]))
        restaled = {id for id, _ in held.stale.items() ^ wanted.stale.items()}
        changed = restaled | {Entry(log, name).id for name in new}
        leaderboard.fill_leaderboard(database, changed, wanted.stale)
        database.execute("COMMIT; CHECKPOINT; RESET memory_limit; RESET threads")
        errors = build_derived(database, wanted.queries)
        database.execute("CHECKPOINT")
    return Generation(path, wanted, read, errors)
