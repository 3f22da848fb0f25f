"""Rows to Parquet files, and back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.store.schema import Column, Relation

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Rows:
    relation: Relation
    items: Sequence[object]
    """Each has an attribute for every column that `shared` and `computed` do not give."""
    shared: Mapping[str, Any] = field(default_factory=dict)
    computed: Mapping[str, Sequence[Any]] = field(default_factory=dict)


def write_rows(rows: Rows, path: Path) -> None:
    _planned(rows).sink_parquet(path, statistics=False)  # a file is always read whole


def frame_of(rows: Rows) -> "pl.DataFrame":
    return _planned(rows).collect()


def _planned(rows: Rows) -> "pl.LazyFrame":
    """One plan for the whole file: for a few rows, starting a plan is most of polars' work."""
    import polars as pl

    def series(column: Column) -> pl.Series:
        if column.name in rows.shared:
            return _series(column, [rows.shared[column.name]]).new_from_index(0, len(rows.items))
        return _series(
            column, rows.computed.get(column.name) or list(map(attrgetter(column.name), rows.items))
        )

    columns, items = rows.relation.columns, {"BIGINT[]": pl.Int64, "VARCHAR[]": pl.String}
    lists = [
        pl.col(each.name).str.json_decode(pl.List(items[each.type])) for each in columns if each.type in items
    ]
    return pl.DataFrame([series(column) for column in columns]).lazy().with_columns(lists)


def read_files(relation: Relation, paths: list[str]) -> "pl.DataFrame":
    """A column that a file of an earlier release lacks is null."""
    import polars as pl

    schema = frame_of(Rows(relation, [])).schema
    try:
        scan = pl.scan_parquet(
            paths, schema=schema, missing_columns="insert", glob=False, hive_partitioning=False
        )
        return scan.collect().rechunk()
    except pl.exceptions.PolarsError as error:
        for path in paths:
            read_rows(relation, Path(path))  # names the one that is damaged
        raise VulnbenchError(f"Cannot read the log's {relation.name}: {error}") from error


def read_rows(relation: Relation, path: Path) -> list[dict[str, Any]]:
    """A column that the file lacks is left out, so that the row type's default applies."""
    import polars as pl

    try:
        rows = pl.read_parquet(path, glob=False).to_dicts()
    except pl.exceptions.PolarsError as error:
        raise VulnbenchError(f"The log file {path} is damaged: {error}") from error
    return restored(relation, rows)


def restored(relation: Relation, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Gives each value its Python type again, in place."""
    for column in relation.columns:
        if rows and column.name in rows[0] and (restore := _RESTORE.get(column.type)):
            for row in rows:
                row[column.name] = None if row[column.name] is None else restore(row[column.name])
    return rows


_RESTORE: dict[str, Any] = {
    "JSON": json.loads,
    "TIMESTAMP": lambda moment: moment.replace(tzinfo=UTC),
    "BIGINT[]": tuple,
    "VARCHAR[]": tuple,
}


def _series(column: Column, values: Sequence[Any]) -> "pl.Series":
    import polars as pl

    if column.type == "JSON" or column.type.endswith("[]"):
        # Lists go through JSON too: polars builds them from Python objects a hundred times slower.
        encode = json.JSONEncoder(default=_plain, ensure_ascii=False).encode
        if column.type == "BIGINT[]":
            encoded = {value: encode(value) for value in set(values)}
            return _text(column.name, [encoded[value] for value in values])
        return _text(column.name, [None if value is None else encode(value) for value in values])
    if column.type == "TIMESTAMP":
        moments = [value and round(value.timestamp() * 1e6) for value in values]
        return pl.Series(column.name, moments, pl.Int64).cast(pl.Datetime("us"))
    if column.type == "VARCHAR":
        return _text(column.name, values)
    return pl.Series(
        column.name, values, {"BIGINT": pl.Int64, "DOUBLE": pl.Float64, "BOOLEAN": pl.Boolean}[column.type]
    )


def _text(name: str, values: Sequence[Any]) -> "pl.Series":
    import polars as pl

    try:
        return pl.Series(name, values, pl.String)
    except (UnicodeEncodeError, TypeError):
        # A report may hold half a surrogate pair, or a number where text belongs.
        texts = [None if value is None else str(value).encode(errors="replace").decode() for value in values]
        return pl.Series(name, texts, pl.String)


def _plain(value: object) -> object:
    return sorted(value) if isinstance(value, set | frozenset) else str(value)
