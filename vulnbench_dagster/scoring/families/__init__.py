"""Scoring families: one file each."""

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plugins import discover
from vulnbench_dagster.scoring.base import Family


def families(workspace: Workspace | None = None) -> dict[str, type[Family]]:
    return discover(__name__, Family, workspace)
