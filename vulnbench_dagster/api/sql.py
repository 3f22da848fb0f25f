"""`sql`. It starts without the engine, unless a query asks what is current and that may have changed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vulnbench_dagster.api.base import Handle
from vulnbench_dagster.store.derived import read_queries
from vulnbench_dagster.store.last_look import last_look
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.store.query import Table, query_frame
from vulnbench_dagster.store.query import query as rows_of

if TYPE_CHECKING:
    import polars as pl

    from vulnbench_dagster.engine.context import Context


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
    text, workspace = " ".join([query, *derived]).lower(), handle.folders
    if "cell_states" in text:
        from vulnbench_dagster.automation.matrix import declared_states

        declared_states(_context(handle))
    if not (("leaderboard" in text or "standings" in text) and entries(workspace, "scorecard")):
        return
    holds = (last := last_look(workspace)).holds(workspace)
    if "standings" in text and (not holds or last.standings is None):
        from vulnbench_dagster.reports.leaderboard import leaderboard_of

        leaderboard_of(_context(handle))
    elif not holds:
        from vulnbench_dagster.reports.today import look

        look(_context(handle))


def _context(handle: Handle) -> "Context":
    from vulnbench_dagster.api.arguments import context_of

    return context_of(handle)
