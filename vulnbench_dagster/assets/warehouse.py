"""The published database, and the tables that `assets/*.sql` derive in it."""

from contextlib import suppress

import dagster as dg

from vulnbench_dagster.assets.keys import (
    IMPORTED_SCORECARD,
    PROOFS,
    RESCORED,
    WAREHOUSE,
    plain_name,
    scorecard_key,
)
from vulnbench_dagster.assets.metadata import as_failure, report_link
from vulnbench_dagster.assets.standings import leaderboard
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.resources.launch import Launch
from vulnbench_dagster.store.derived import description, lineage, read_queries
from vulnbench_dagster.store.publisher import publish
from vulnbench_dagster.store.query import row_counts


def definitions(workspace: Workspace) -> dg.Definitions:
    @dg.asset(
        key=WAREHOUSE,
        deps=[*map(scorecard_key, conditions(workspace)), IMPORTED_SCORECARD, PROOFS, RESCORED],
        group_name="warehouse",
        kinds={"duckdb"},
        description="`vulnbench.duckdb`: all history, for SQL. Every run renews it.",
        metadata=report_link(workspace),
    )
    def warehouse(launch: dg.ResourceParam[Launch]) -> dg.MaterializeResult[None]:
        # The database holds the standings. When they cannot be made, their own asset says why.
        with suppress(Exception):
            leaderboard(launch)
        with as_failure():
            generation = publish(workspace)
            return dg.MaterializeResult(
                data_version=dg.DataVersion(generation.path.parent.name),
                metadata={"path": dg.MetadataValue.path(workspace.database), "rows": row_counts(workspace)},
            )

    queries = read_queries(workspace)
    tables = [_table_asset(workspace, name, queries, reads) for name, reads in lineage(queries).items()]
    return dg.Definitions(assets=[warehouse, *tables])


def table_key(name: str) -> dg.AssetKey:
    suffix = "" if plain_name(name) == name else f"_{fingerprint(name, length=4)}"
    return dg.AssetKey(["sql", plain_name(name) + suffix])


def _table_asset(
    workspace: Workspace, name: str, queries: dict[str, str], reads: set[str]
) -> dg.AssetsDefinition:
    @dg.asset(
        key=table_key(name),
        deps={table_key(read) if read in queries else WAREHOUSE for read in reads} or [WAREHOUSE],
        group_name="warehouse",
        kinds={"sql"},
        code_version=fingerprint(queries[name]),
        description=description(queries[name]),
        metadata={"reads": ", ".join(sorted(reads))},
    )
    def table() -> dg.MaterializeResult[None]:
        # The publisher builds these tables with the rest, so that none is ever older than its sources.
        with as_failure():
            if error := publish(workspace).errors.get(name):
                raise BadInput(f"assets/{name}.sql: {error}")
            return dg.MaterializeResult(metadata={"dagster/row_count": row_counts(workspace)[name]})

    return table
