"""Columns of plain values as a polars frame, which DuckDB can insert."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from vulnbench_dagster.store.rows import Columns
from vulnbench_dagster.store.schema import Column, Relation

_TYPES: dict[str, pl.DataType] = {
    "BIGINT": pl.Int64(),
    "DOUBLE": pl.Float64(),
    "BOOLEAN": pl.Boolean(),
    "TIMESTAMP": pl.Datetime("us"),
    "VARCHAR": pl.String(),
    "JSON": pl.String(),
    "BIGINT[]": pl.List(pl.Int64),
    "VARCHAR[]": pl.List(pl.String),
}


def schema_of(relation: Relation) -> pl.Schema:
    return pl.Schema({column.name: _TYPES[column.type] for column in relation.columns})


def frame_of(relation: Relation, parts: Sequence[Columns]) -> pl.DataFrame:
    """The rows of all parts, in turn. A column that a part lacks is null."""
    sizes = pl.Series([part.rows for part in parts], dtype=pl.Int64)
    owners = pl.select(pl.int_range(len(parts), dtype=pl.UInt32).repeat_by(sizes).explode().drop_nulls())

    def series(column: Column) -> pl.Series:
        name = column.name
        if not any(name in part.each for part in parts):
            return _series(column, [part.same.get(name) for part in parts]).gather(owners.to_series())
        values: list[Any] = []
        for part in parts:
            values += part.each[name] if name in part.each else [part.same.get(name)] * part.rows
        return _series(column, values)

    return pl.DataFrame(list(map(series, relation.columns)))


def _series(column: Column, values: Sequence[Any]) -> pl.Series:
    kind = _TYPES[column.type]
    if column.type.endswith("[]"):  # polars builds lists from Python's a hundred times slower
        return _text(column.name, values).str.json_decode(kind)
    if column.type == "TIMESTAMP":
        return pl.Series(column.name, values, pl.Int64).cast(kind)
    return _text(column.name, values) if kind == pl.String else pl.Series(column.name, values, kind)


def _text(name: str, values: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(name, values, pl.String)
    except (UnicodeEncodeError, TypeError):  # a reply may hold half a surrogate pair
        return pl.Series(
            name, [each and each.encode(errors="replace").decode() for each in values], pl.String
        )
