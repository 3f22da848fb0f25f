"""A tool's report on its way into the store."""

from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.importers.base import Report


@dataclass(kw_only=True)
class Submission:
    tool: str
    report: Report
    paths: tuple[Path, ...]
    """Several when each case has a report of its own."""
    repeat: int
    repeats: int
    scope: tuple[str, ...] | None = None
    """The files that labels are narrowed to."""
    evaluation: Evaluation | None = None
    """Set once it is stored."""
