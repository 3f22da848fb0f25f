"""Audit platforms: one file each."""

from vulnbench_dagster.core.registry import discover
from vulnbench_dagster.datasets.platforms.base import Platform


def platforms() -> dict[str, type[Platform]]:
    return discover(__name__, Platform)
