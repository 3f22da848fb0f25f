"""Brings `vulnbench.duckdb` up to date: appends what is new to a copy, then switches to the copy."""

import glob
import os
import shutil
from collections import defaultdict
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import duckdb

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import CellState
from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store import leaderboard
from vulnbench_dagster.store.cell_states import saved_states
from vulnbench_dagster.store.derived import build_derived, literal, read_queries
from vulnbench_dagster.store.format import claim_format
from vulnbench_dagster.store.generations import (
    Contents,
    Generation,
    current_generation,
    new_path,
    old_folders,
    switch_to,
)
from vulnbench_dagster.store.last_look import last_look
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.store.parquet import Rows, write_rows
from vulnbench_dagster.store.relations.cells import CELLS
from vulnbench_dagster.store.relations.evaluations import MODEL_CALLS
from vulnbench_dagster.store.relations.scores import STANDINGS
from vulnbench_dagster.store.schema import Relation, relations

_FILES_AT_ONCE = 500
_CALLS_AT_ONCE = 2000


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
            generation = _build(
                workspace, path, base if base and _extends(wanted, base.contents) else None, wanted
            )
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
        schema=fingerprint(relations(), leaderboard.VERSION),
        entries=[entry.name for entry in entries(workspace)],
        journal={
            f"{each.parent.name}/{each.name}": each.stat().st_size for each in journal.glob("*/*.jsonl")
        },
        queries=read_queries(workspace),
        prices=file_hash(prices) if prices.is_file() else "",
        cells=saved_states(workspace),
        stale=look.stale,
        standings=look.standings or [],
    )


def _extends(wanted: Contents, held: Contents) -> bool:
    return (
        wanted.schema == held.schema
        and wanted.prices == held.prices
        and set(wanted.entries) >= set(held.entries)
        and all(wanted.journal.get(segment, -1) >= size for segment, size in held.journal.items())
    )


def _build(workspace: Workspace, path: Path, base: Generation | None, wanted: Contents) -> Generation:
    if base:
        shutil.copyfile(base.path, path)
    held = set(base.contents.entries if base else ())
    with duckdb.connect() as database:
        database.execute(f"ATTACH {literal(str(path))} AS store (STORAGE_VERSION 'v1.0.0'); USE store")
        database.execute("SET enable_progress_bar = false; BEGIN")
        for relation in () if base else relations().values():
            create_relation(database, relation)
        _insert_entries(database, workspace, [name for name in wanted.entries if name not in held])
        read = dict(base.journal_read if base else {})
        for segment, size in wanted.journal.items():
            if size > read.get(segment, 0):
                source = workspace.state / "journal" / segment
                read[segment] = _insert_calls(
                    database, workspace, source, read.get(segment, 0), path.with_suffix(".parquet")
                )
        scratch = path.with_suffix(".parquet")
        _replace(database, Rows(CELLS, [CellState(**row) for row in wanted.cells]), scratch)
        _replace(database, Rows(STANDINGS, [SimpleNamespace(**row) for row in wanted.standings]), scratch)
        leaderboard.fill_leaderboard(database, wanted.stale)
        database.execute("COMMIT")
        errors = build_derived(database, wanted.queries)
        database.execute("CHECKPOINT")
    return Generation(path, wanted, read, errors)


def create_relation(database: duckdb.DuckDBPyConnection, relation: Relation) -> None:
    name, columns = relation.name, relation.columns
    definitions = ", ".join(f'"{column.name}" {column.type}' for column in columns)
    comments = [
        f'COMMENT ON COLUMN {name}."{column.name}" IS {literal(column.comment)}' for column in columns
    ]
    table = [
        f"CREATE TABLE {name} ({definitions})",
        f"COMMENT ON TABLE {name} IS {literal(relation.comment)}",
    ]
    database.execute(";".join(table + comments))


def _replace(database: duckdb.DuckDBPyConnection, rows: Rows, scratch: Path) -> None:
    database.execute(f"DELETE FROM {rows.relation.name}")
    if rows.items:
        write_rows(rows, scratch)
        _insert(database, rows.relation, [str(scratch)])
        scratch.unlink()


def _insert_entries(database: duckdb.DuckDBPyConnection, workspace: Workspace, names: list[str]) -> None:
    files = defaultdict(list)
    for name in names:
        with os.scandir(workspace.state / "log" / name) as found:
            for file in found:
                files[file.name].append(file.path)
    for relation in relations().values():
        paths = files[f"{relation.name}.parquet"]
        for start in range(0, len(paths), _FILES_AT_ONCE):
            _insert(database, relation, paths[start : start + _FILES_AT_ONCE])


def _insert_calls(
    database: duckdb.DuckDBPyConnection, workspace: Workspace, segment: Path, offset: int, scratch: Path
) -> int:
    from vulnbench_dagster.llm.journal import parse_call, whole_lines
    from vulnbench_dagster.llm.prices import Prices

    lines, prices = whole_lines(segment, offset), Prices(workspace)
    while batch := [line for _, line in islice(lines, _CALLS_AT_ONCE)]:
        offset += sum(map(len, batch))
        if calls := [prices.priced(call) for line in batch if (call := parse_call(line))]:
            write_rows(Rows(MODEL_CALLS, calls), scratch)
            _insert(database, MODEL_CALLS, [str(scratch)])
            scratch.unlink()
    return offset


def _insert(database: duckdb.DuckDBPyConnection, relation: Relation, paths: list[str]) -> None:
    """By name, so that files of an earlier release, with fewer columns, still load."""
    source = "read_parquet(?, union_by_name = true, hive_partitioning = false)"
    database.execute(f"INSERT INTO {relation.name} BY NAME FROM {source}", [list(map(glob.escape, paths))])
