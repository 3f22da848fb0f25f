"""A query's rows as CSV or JSON."""

import csv
import json
import math
from collections import Counter
from decimal import Decimal
from typing import Any, TextIO

from vulnbench_dagster.plumbing.printable import printable
from vulnbench_dagster.store.query import Table

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: Table, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerows(map(_csv_cell, row) for row in (table.columns, *table.rows))


def write_json(table: Table, stream: TextIO) -> None:
    """An array of objects. Columns of one name are numbered, so that none is lost."""
    seen: Counter[str] = Counter()
    names = []
    for name in table.columns:
        names.append(f"{name}_{seen[name]}" if seen[name] else name)
        seen[name] += 1
    records = [dict(zip(names, map(_json_cell, row, table.types), strict=True)) for row in table.rows]
    json.dump(records, stream, indent=2, default=_plain)
    stream.write("\n")


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, default=_plain)
    if not isinstance(value, str):
        return value
    # The quote keeps a spreadsheet from running a finding's text.
    return printable(f"'{value}" if value.lstrip(" \n").startswith(_STARTS_A_FORMULA) else value)


def _json_cell(value: Any, sql_type: str) -> Any:
    if sql_type == "JSON" and value is not None:
        return json.loads(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _plain(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else str(value)
