"""Measures vulnerability detectors: scanners, language models and hybrids. Start from `Workspace`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vulnbench_dagster.api.results import CellResult, Results
    from vulnbench_dagster.api.workspace import Workspace
    from vulnbench_dagster.core.errors import BadInput, VulnbenchError
    from vulnbench_dagster.core.progress import Progress

__all__ = ["BadInput", "CellResult", "Progress", "Results", "VulnbenchError", "Workspace"]

_HOMES = ("core.errors", "core.progress", "api.workspace", "api.results")


def __getattr__(name: str) -> Any:
    """Nothing is imported until it is used, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))
