"""Read-only SQL over the published database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.publisher import publish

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
    try:
        database = duckdb.connect(publish(workspace).path, read_only=True, config=config)
    except duckdb.IOException:
        # A shell that was opened without -readonly holds this generation for itself.
        database = duckdb.connect(publish(workspace, force=True).path, read_only=True, config=config)
    with database:
        yield database


def query(workspace: Workspace, sql: str, parameters: Sequence[object] = ()) -> Table:
    if not sql.strip(" \n\t;"):
        raise BadInput("The query is empty.")
    with reading(workspace) as database:
        try:
            cursor = database.execute(sql, parameters)
            described = cursor.description or []
            return Table(
                [each[0] for each in described], [str(each[1]) for each in described], cursor.fetchall()
            )
        except duckdb.Error as error:
            raise BadInput(str(error)) from None


def row_counts(workspace: Workspace) -> dict[str, int]:
    with reading(workspace) as database:
        names = [name for (name,) in database.execute("SHOW TABLES").fetchall()]
        return {name: database.execute(f'SELECT count(*) FROM "{name}"').fetchall()[0][0] for name in names}
