"""An entry of the log as plain rows, whichever relations it holds."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from vulnbench_dagster.store.entry import Entry
from vulnbench_dagster.store.rows import Rows
from vulnbench_dagster.store.schema import relations

Tables = dict[str, list[dict[str, Any]]]


def tables_of(entry: Entry) -> Tables:
    return {name: rows for name, relation in relations().items() if (rows := entry.read(relation))}


def to_write(tables: Mapping[str, list[dict[str, Any]]]) -> Iterator[Rows]:
    """A column that an earlier release did not have stays absent, so that its default applies."""
    for name, rows in tables.items():
        if rows:
            columns = tuple(column for column in relations()[name].columns if column.name in rows[0])
            yield Rows(replace(relations()[name], columns=columns), [SimpleNamespace(**row) for row in rows])
