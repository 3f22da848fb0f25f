"""Rows of Python objects to columns of plain values, and back."""

import json
import operator
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from types import NoneType
from typing import Any

from vulnbench_dagster.store.schema import Relation

_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Rows:
    relation: Relation
    items: Sequence[object]
    """Each has an attribute for every column that `shared` and `computed` do not give."""
    shared: Mapping[str, Any] = field(default_factory=dict)
    computed: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Columns:
    """A list or a mapping is JSON text here, and a moment is microseconds since 1970."""

    rows: int
    same: dict[str, Any]
    """The value of each column in which all rows agree."""
    each: dict[str, list[Any]]


def as_columns(rows: Rows) -> Columns:
    """Raises for a value that its column cannot hold, which would else stop every later publishing."""
    found = Columns(len(rows.items), {}, {})
    for column in rows.relation.columns:
        if (name := column.name) in rows.shared:
            given = [rows.shared[name]]
        else:
            given = list(rows.computed.get(name) or map(operator.attrgetter(name), rows.items))
        values = _plain(column.type, given)
        if values and values.count(values[0]) == len(values):
            found.same[name] = values[0]
        else:
            found.each[name] = values
    return found


def as_dicts(relation: Relation, columns: Columns) -> list[dict[str, Any]]:
    """A column that an earlier release did not write is left out, so that the row type's default applies."""
    same, each = {}, {}
    for column in relation.columns:
        name, restore = column.name, _FROM_PLAIN.get(column.type)
        if name in columns.each:
            each[name] = _converted(restore, columns.each[name]) if restore else columns.each[name]
        elif restore and columns.same.get(name) is not None:  # rows must not share a mapping
            each[name] = _converted(restore, [columns.same[name]] * columns.rows)
        elif name in columns.same:
            same[name] = columns.same[name]
    rows = [same.copy() for _ in range(columns.rows)]
    for name, values in each.items():
        for row, value in zip(rows, values, strict=True):
            row[name] = value
    return rows


def restored(relation: Relation, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Gives each value that polars has read its Python type again, in place."""
    for column in relation.columns:
        if rows and column.name in rows[0] and (restore := _FROM_FRAME.get(column.type)):
            for row in rows:
                row[column.name] = None if row[column.name] is None else restore(row[column.name])
    return rows


def _plain(sql_type: str, values: list[Any]) -> list[Any]:
    kind, convert = _TO_PLAIN[sql_type]
    if not {kind, NoneType}.issuperset(map(type, values)):
        values = _converted(convert, values)
    if sql_type == "BIGINT":
        array("q", filter(None, values))  # refuses what needs more than 64 bits
    return values


def _converted(convert: Callable[[Any], Any], values: list[Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


_json = json.JSONEncoder(
    default=lambda value: sorted(value) if isinstance(value, set | frozenset) else str(value),
    ensure_ascii=False,
).encode
_numbers = lru_cache(4096)(lambda numbers: _json(array("q", numbers).tolist()))
_TO_PLAIN: dict[str, tuple[type, Callable[[Any], Any]]] = {
    "VARCHAR": (str, str),  # a report may hold a number where text belongs
    "BIGINT": (int, operator.index),
    "DOUBLE": (float, float),
    "BOOLEAN": (bool, bool),
    "TIMESTAMP": (NoneType, lambda moment: round(moment.timestamp() * 1e6)),
    "JSON": (NoneType, _json),
    "BIGINT[]": (NoneType, _numbers),
    "VARCHAR[]": (NoneType, lambda texts: _json(_plain("VARCHAR", list(texts))) if texts else "[]"),
}
"""For each type of column: the values that are plain already, and what makes the others so."""
_FROM_PLAIN: dict[str, Callable[[Any], Any]] = {
    "TIMESTAMP": lambda microseconds: _EPOCH + timedelta(microseconds=microseconds),
    "JSON": json.loads,
    "BIGINT[]": lru_cache(4096)(lambda text: tuple(json.loads(text))),
    "VARCHAR[]": lambda text: () if text == "[]" else tuple(json.loads(text)),
}
_FROM_FRAME: dict[str, Callable[[Any], Any]] = {
    "TIMESTAMP": lambda moment: moment.replace(tzinfo=UTC),
    "JSON": json.loads,
    "BIGINT[]": tuple,
    "VARCHAR[]": tuple,
}
