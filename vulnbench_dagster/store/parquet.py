"""Parquet files of rows. Bundles hold them, and so do the log's entries of formats 1 and 2."""

from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.store.frames import frame_of, schema_of
from vulnbench_dagster.store.rows import Rows, as_columns, restored
from vulnbench_dagster.store.schema import Relation


def as_parquet(rows: Rows) -> bytes:
    frame_of(rows.relation, [as_columns(rows)]).write_parquet(file := BytesIO(), statistics=False)
    return file.getvalue()


def read_files(relation: Relation, paths: list[str]) -> pl.DataFrame:
    """A column that a file of an earlier release lacks is null."""
    try:
        scan = pl.scan_parquet(
            paths, schema=schema_of(relation), missing_columns="insert", glob=False, hive_partitioning=False
        )
        return scan.collect().rechunk()
    except pl.exceptions.PolarsError as error:
        for path in paths:
            read_rows(relation, Path(path))  # names the one that is damaged
        raise VulnbenchError(f"Cannot read the log's {relation.name}: {error}") from error


def read_rows(relation: Relation, path: Path) -> list[dict[str, Any]]:
    """A column that the file lacks is left out, so that the row type's default applies."""
    try:
        frame = pl.read_parquet(path, glob=False)
    except pl.exceptions.PolarsError as error:
        raise VulnbenchError(f"The log file {path} is damaged: {error}") from error
    return restored(relation, frame[[name for name in schema_of(relation) if name in frame]].to_dicts())
