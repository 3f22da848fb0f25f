"""Audit platforms: one file each."""

from vulnbench_dagster.datasets.platforms.base import Platform
from vulnbench_dagster.plugins import discover


def platforms() -> dict[str, type[Platform]]:
    return discover(__name__, Platform, None)
