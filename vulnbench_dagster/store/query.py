"""Read-only SQL over the published database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import duckdb

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.derived import read_queries
from vulnbench_dagster.store.filling import create_relation
from vulnbench_dagster.store.publisher import publish
from vulnbench_dagster.store.schema import relations

if TYPE_CHECKING:
    import polars as pl

_NO_FILES = {"enable_external_access": False, "lock_configuration": True}


@dataclass(frozen=True)
class Table:
    columns: list[str]
    types: list[str]
    rows: list[tuple[Any, ...]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


@contextmanager
def reading(workspace: Workspace, *, files: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection to the current database. `files` allows COPY, and is for our own statements only."""
    config: dict[str, Any] = {} if files else _NO_FILES
    if not (workspace.state.exists() or read_queries(workspace)):  # reading makes no workspace
        with duckdb.connect(config=config) as empty:
            for relation in relations().values():
                create_relation(empty, relation)
            empty.execute("BEGIN TRANSACTION READ ONLY")
            yield empty
        return
    try:
        database = duckdb.connect(publish(workspace).path, read_only=True, config=config)
    except duckdb.IOException:
        # A shell that was opened without -readonly holds this generation for itself.
        database = duckdb.connect(publish(workspace, force=True).path, read_only=True, config=config)
    with database:
        yield database


def query(workspace: Workspace, sql: str, parameters: Sequence[object] = ()) -> Table:
    with _asking(workspace, sql) as database:
        cursor = database.execute(sql, parameters)
        described = cursor.description or []
        return Table([each[0] for each in described], [str(each[1]) for each in described], cursor.fetchall())


def query_frame(workspace: Workspace, sql: str, parameters: Sequence[object] = ()) -> "pl.DataFrame":
    import polars as pl

    with _asking(workspace, sql) as database:
        relation = database.sql(sql, params=parameters or None)
        return pl.DataFrame(relation)  # None for a statement that gives no rows


@contextmanager
def _asking(workspace: Workspace, sql: str) -> Iterator[duckdb.DuckDBPyConnection]:
    if not sql.strip(" \n\t;"):
        raise BadInput("The query is empty.")
    with reading(workspace) as database:
        try:
            yield database
        except duckdb.Error as error:
            raise BadInput(str(error)) from None


def row_counts(workspace: Workspace) -> dict[str, int]:
    with reading(workspace) as database:
        names = [name for (name,) in database.execute("SHOW TABLES").fetchall()]
        return {name: database.execute(f'SELECT count(*) FROM "{name}"').fetchall()[0][0] for name in names}
