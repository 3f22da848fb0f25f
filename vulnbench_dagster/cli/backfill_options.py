"""The flags of `vulnbench backfill`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


@Parameter(name="*")
@dataclass(kw_only=True)
class BackfillOptions:
    target: list[str] = field(default_factory=list)
    """These targets, in place of the declared ones."""
    model: list[str] = field(default_factory=list)
    """Only the cells of these models."""
    condition: list[str] = field(default_factory=list)
    """These conditions, in place of the enabled ones."""
    dry_run: bool = False
    """List the cells with the reason for each, estimate their cost, and run nothing."""
    budget: float | None = None
    """Most US dollars to spend on new calls."""
    concurrency: int | None = None
    """Model calls in flight."""
    batch: bool = False
    """Send calls through Anthropic's batch service, at half the price."""
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None
    """Write the scorecards of the cells that ran here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""
