"""Puts the log's files, the journal's calls and other rows into the tables of a database."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby, islice
from typing import TYPE_CHECKING

import duckdb

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.segments import whole_lines
from vulnbench_dagster.store.derived import literal
from vulnbench_dagster.store.entry import Entry, columns_in
from vulnbench_dagster.store.relations.evaluations import MODEL_CALLS
from vulnbench_dagster.store.rows import Columns, Rows, as_columns
from vulnbench_dagster.store.schema import Relation, relations

if TYPE_CHECKING:
    import polars as pl

_PARQUET_BYTES_AT_ONCE = 2_000_000
"""Of compressed files, which take some twenty times as much in memory."""
_FILES_AT_ONCE = 250
_ROWS_AT_ONCE = 245_760
"""Two of DuckDB's row groups, which it then writes side by side. A few rows more would make it merge them."""
_JSON_BYTES_AT_ONCE = 40_000_000
_ENTRIES_AT_ONCE = 2000
_BATCHES_AHEAD = 3
"""The relations of like entries fill their batches at the same time."""
_CALLS_AT_ONCE = 2000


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


def replace_rows(database: duckdb.DuckDBPyConnection, rows: Rows) -> None:
    database.execute(f"DELETE FROM {rows.relation.name}")
    if rows.items:
        _insert_rows(database, rows)


def insert_entries(database: duckdb.DuckDBPyConnection, workspace: Workspace, names: Iterable[str]) -> None:
    """The next batches are read while one is inserted."""
    runs = groupby((Entry(workspace.state / "log", name) for name in names), lambda each: each.is_folder)
    frames = (batch for is_folder, run in runs for batch in (_of_folders if is_folder else _of_files)(run))
    with ThreadPoolExecutor(1) as reader:
        ahead = deque(reader.submit(next, frames, None) for _ in range(_BATCHES_AHEAD))
        while batch := ahead.popleft().result():
            ahead.append(reader.submit(next, frames, None))
            _insert(database, *batch)


def insert_calls(
    database: duckdb.DuckDBPyConnection, workspace: Workspace, offsets: Mapping[str, int]
) -> dict[str, int]:
    """Those of each segment from its offset on. Returns the offsets after the last whole ones."""
    if not (read := dict(offsets)):
        return read
    from vulnbench_dagster.llm.journal import parse_call
    from vulnbench_dagster.llm.prices import Prices

    def new_lines() -> Iterator[bytes]:
        for name, start in offsets.items():
            for offset, line in whole_lines(workspace.state / "journal" / name, start):
                read[name] = offset + len(line)
                yield line

    lines, prices = new_lines(), Prices(workspace)
    while batch := list(islice(lines, _CALLS_AT_ONCE)):
        if calls := [prices.priced(call) for line in batch if (call := parse_call(line))]:
            _insert_rows(database, Rows(MODEL_CALLS, calls))
    return read


def _of_files(entries: Iterable[Entry]) -> Iterator[tuple[Relation, "pl.DataFrame"]]:
    known = relations()
    parts: dict[str, list[Columns]] = defaultdict(list)
    filled: dict[str, float] = defaultdict(float)
    for entry in entries:
        for name, line in entry.lines().items():
            if name in known:
                columns = columns_in(line)
                share = max(
                    columns.rows / _ROWS_AT_ONCE, len(line) / _JSON_BYTES_AT_ONCE, 1 / _ENTRIES_AT_ONCE
                )
                if parts[name] and filled[name] + share > 1:
                    del filled[name]
                    yield known[name], _frame(known[name], parts.pop(name))
                parts[name].append(columns)
                filled[name] += share
    yield from ((known[name], _frame(known[name], rest)) for name, rest in parts.items())


def _of_folders(entries: Iterable[Entry]) -> Iterator[tuple[Relation, "pl.DataFrame"]]:
    """polars reads many small files faster than DuckDB does."""
    from vulnbench_dagster.store.parquet import read_files

    known = {f"{name}.parquet": relation for name, relation in relations().items()}
    paths: dict[str, list[str]] = defaultdict(list)
    sizes: dict[str, int] = defaultdict(int)
    for entry in entries:
        with os.scandir(entry.path) as found:
            files = [file for file in found if file.name in known]
        for file in files:
            paths[file.name].append(file.path)
            sizes[file.name] += file.stat().st_size
            if sizes[file.name] >= _PARQUET_BYTES_AT_ONCE or len(paths[file.name]) >= _FILES_AT_ONCE:
                del sizes[file.name]
                yield known[file.name], read_files(known[file.name], paths.pop(file.name))
    yield from ((known[name], read_files(known[name], rest)) for name, rest in paths.items())


class _Stream:
    """Given a frame itself, DuckDB would ask for pyarrow."""

    def __init__(self, frame: "pl.DataFrame") -> None:
        self.frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def _insert_rows(database: duckdb.DuckDBPyConnection, rows: Rows) -> None:
    _insert(database, rows.relation, _frame(rows.relation, [as_columns(rows)]))


def _frame(relation: Relation, parts: list[Columns]) -> "pl.DataFrame":
    """Without the columns that are null throughout, which DuckDB fills sooner itself."""
    from vulnbench_dagster.store.frames import frame_of  # `sql` starts without polars

    held = {name for part in parts for name, value in (part.same | part.each).items() if value is not None}
    return frame_of(replace(relation, columns=tuple(c for c in relation.columns if c.name in held)), parts)


def _insert(database: duckdb.DuckDBPyConnection, relation: Relation, frame: "pl.DataFrame") -> None:
    database.register("batch", stream := _Stream(frame))
    database.execute(f"INSERT INTO {relation.name} BY NAME FROM batch")
    database.unregister("batch")
    del stream.frame  # DuckDB holds on to the stream until the transaction ends
