"""Relations and their columns, derived from the row types' annotations."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from vulnbench_dagster.plugins import modules

_SQL_TYPES = {
    str: "VARCHAR",
    int: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    datetime: "TIMESTAMP",
    dict: "JSON",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class Relation:
    name: str
    comment: str
    columns: tuple[Column, ...]


def columns_of(row_type: type, *only: str, without: tuple[str, ...] = ()) -> tuple[Column, ...]:
    """Of a dataclass whose fields are `Annotated[type, comment]`."""
    hints = get_type_hints(row_type, include_extras=True)
    described = {name: get_args(hints[name]) for name in only or hints if name not in without}
    return tuple(Column(name, _sql_type(kind), comment) for name, (kind, comment) in described.items())


@cache
def relations() -> dict[str, Relation]:
    """All that the modules of `store.relations` define."""
    members = (
        each for module in modules("vulnbench_dagster.store.relations") for each in vars(module).values()
    )
    return {member.name: member for member in members if isinstance(member, Relation)}


def _sql_type(hint: Any) -> str:
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        return _sql_type(next(part for part in get_args(hint) if part is not NoneType))
    if origin is tuple:
        return f"{_sql_type(get_args(hint)[0])}[]"
    return "VARCHAR" if origin is Literal else _SQL_TYPES[origin or hint]
