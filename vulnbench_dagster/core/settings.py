"""What one launch was asked to do, beyond which cells to run."""

from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """Plain data: it is the Dagster run configuration, so it never holds a secret."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    knobs: dict[str, Any] = {}
    """Knob values. Each condition takes those that it declares."""
    policy: str | None = None
    """Scoring policy; the family's default when not given."""
    judge: str | None = None
    """Model spec of the judge, for labels that are prose."""
    blind: bool | None = None
    """Hide label hints from detectors; the target's default when not given."""
    repeats: int = Field(1, ge=1, le=100)
    """Evaluations of each model cell, each with calls of its own."""
    until_ci: float | None = Field(None, gt=0, lt=1)
    """Grow the sample until the headline score's 95% interval is within this of it."""
    concurrency: int | None = Field(None, ge=1, le=1024)
    """Model calls in flight; the provider's default when not given."""
    budget: float | None = Field(None, ge=0, allow_inf_nan=False)
    """Most US dollars to spend on new calls."""
    budget_id: str | None = None
    """Runs with the same id share one `budget`. Without an id, each run has its own."""
    daily_budget: float | None = Field(None, ge=0, allow_inf_nan=False)
    """Most US dollars that all runs with this setting together spend in one UTC day.

    A run of the UI that names no budget takes that of resources/automation.toml.
    """
    batch: bool = False
    """Send calls through the provider's batch service."""
    fresh_since: AwareDatetime | None = None
    """Reuse no call, scan or evaluation from before this moment."""
    checkpoint: Path | None = None
    """A file that keeps a second copy of the model calls, to resume from."""
