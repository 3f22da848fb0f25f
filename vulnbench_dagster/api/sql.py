"""`sql`. It starts without the engine, unless a query asks for the state of the cells."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vulnbench_dagster.api.base import Handle
from vulnbench_dagster.store.derived import read_queries
from vulnbench_dagster.store.query import Table, query_frame
from vulnbench_dagster.store.query import query as rows_of

if TYPE_CHECKING:
    import polars as pl


def sql(self: Handle, query: str, parameters: Sequence[object] = ()) -> "pl.DataFrame":
    """Run read-only SQL over the history of findings and scorecards. `parameters` fill each `?`."""
    look_at_cells(self, query)
    return query_frame(self.folders, query, parameters)


def sql_rows(self: Handle, query: str, parameters: Sequence[object] = ()) -> Table:
    """As `sql`, in plain Python values."""
    look_at_cells(self, query)
    return rows_of(self.folders, query, parameters)


def look_at_cells(handle: Handle, query: str) -> None:
    derived = [text for name, text in read_queries(handle.folders).items() if name.lower() in query.lower()]
    if any("cell_states" in text.lower() for text in (query, *derived)):
        from vulnbench_dagster.api.arguments import context_of
        from vulnbench_dagster.automation.matrix import declared_states

        declared_states(context_of(handle))
