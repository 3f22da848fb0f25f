"""The run that follows all others, and renews what is made of their results."""

from typing import Any

import dagster as dg

from vulnbench_dagster.assets.keys import REPORT, STANDINGS, WAREHOUSE
from vulnbench_dagster.assets.warehouse import table_key
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.derived import read_queries
from vulnbench_dagster.store.log import entries

REFRESHING = "refreshing"
"""The lock that keeps an earlier look from being shown after a later one."""


def refresh_steps(workspace: Workspace, *, save: bool = False) -> tuple[list[dg.AssetKey], dict[str, Any]]:
    """Its assets, and their configuration. It replaces no report file unless asked to `save`."""
    assets = [WAREHOUSE, *map(table_key, read_queries(workspace))]
    if not entries(workspace, "scorecard"):
        return assets, {}
    return [*assets, STANDINGS, REPORT], {REPORT.to_python_identifier(): {"config": {"save": save}}}
