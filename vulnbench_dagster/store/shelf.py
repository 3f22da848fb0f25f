"""Reads many log entries at once. What the database holds already comes from there, in one query."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cache
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

import duckdb

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.derived import literal
from vulnbench_dagster.store.entry import Entry
from vulnbench_dagster.store.generations import current_generation
from vulnbench_dagster.store.loading import read_as
from vulnbench_dagster.store.rows import restored
from vulnbench_dagster.store.schema import Relation

if TYPE_CHECKING:
    import polars as pl

FEWEST = 20
"""Fewer files are read sooner than the database is opened."""


class Shelf:
    """One relation's rows of some entries of one kind. They become objects only when they are asked for."""

    def __init__(
        self, workspace: Workspace, entries: Sequence[Entry], relation: Relation, row_type: type
    ) -> None:
        self._relation, self._type = relation, row_type
        self._entries = {entry.id: entry for entry in entries}
        self._frame: pl.DataFrame | None = None
        self._spans: dict[str, tuple[int, int]] = {}
        if len(entries) >= FEWEST and (generation := current_generation(workspace)):
            published = set(generation.contents.entries)
            # The log is the record, so a database that cannot be read now costs only time.
            with suppress(duckdb.Error), duckdb.connect() as database:
                database.execute(f"ATTACH {literal(str(generation.path))} AS store (READ_ONLY); USE store")
                self._fetch(
                    database, entries[0].kind, [each.id for each in entries if each.name in published]
                )

    def _fetch(self, database: duckdb.DuckDBPyConnection, kind: str, ids: list[str]) -> None:
        import polars as pl

        columns = ", ".join(f'"{field.name}"' for field in fields(self._type))
        found = database.sql(
            f"SELECT {kind}_id AS entry, {columns} FROM {self._relation.name} "
            f"WHERE {kind}_id IN (SELECT unnest(string_split(?, ' '))) ORDER BY entry, rowid",
            params=[" ".join(ids)],
        )
        frame = pl.DataFrame(found)
        self._frame, self._spans, start = frame.drop("entry").rechunk(), dict.fromkeys(ids, (0, 0)), 0
        for length, id in frame["entry"].rle().struct.unnest().rows():
            self._spans[id], start = (start, length), start + length

    def __contains__(self, id: str) -> bool:
        return id in self._entries

    def of(self, id: str) -> list[Any]:
        if self._frame is None or id not in self._spans:
            return read_as(self._type, self._entries[id], self._relation)
        return self._made(self._frame.slice(*self._spans[id]))

    def all(self) -> list[Any]:
        """In the order of the entries."""
        held = [] if self._frame is None else self._made(self._frame)

        def rows_of(id: str) -> list[Any]:
            return held[span[0] : sum(span)] if (span := self._spans.get(id)) else self.of(id)

        return [row for id in self._entries for row in rows_of(id)]

    def _made(self, frame: "pl.DataFrame") -> list[Any]:
        rows = restored(self._relation, frame.to_dicts())
        # Such a null is a column that an earlier release did not write, so the default applies.
        for name in _never_null(self._type):
            for row in rows:
                if row[name] is None:
                    del row[name]
        return [self._type(**row) for row in rows]


@cache
def _never_null(row_type: type) -> list[str]:
    hints = get_type_hints(row_type)
    return [field.name for field in fields(row_type) if type(None) not in get_args(hints[field.name])]
