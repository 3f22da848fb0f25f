"""What `resources/automation.toml` says."""

from pydantic import BaseModel, ConfigDict, Field

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_toml
from vulnbench_dagster.providers import providers


class Automation(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    daily_budget: float | None = Field(None, ge=0, allow_inf_nan=False)
    """Most US dollars that the sensor and the UI spend in a UTC day. Without it, the sensor spends none."""
    attempts: int = Field(3, ge=1)
    """Runs in a row that may end with no progress before the sensor leaves their cells alone."""
    retry_seconds: float = Field(120, ge=0, allow_inf_nan=False)
    """Pause before the first retry, doubled each time."""
    sensor_seconds: int = Field(15, ge=1)
    """Pause between two looks of the sensor."""
    patterns: tuple[str, ...] = ()
    """Model specs with wildcards, such as `api:anthropic:claude-*`. A release that fits one is measured."""
    cron: str = "0 2 * * *"
    """When to ask the providers for releases, in UTC."""
    most_releases: int = Field(5, ge=1)
    """More releases than this from one provider at once are taken for another catalog, and none is run."""
    smoke_target: str | None = None
    """Where a release is tried first; by default the first declared target with a source."""
    smoke_files: int = Field(20, ge=1)
    """Size of that sample."""
    min_coverage: float = Field(0.9, gt=0, le=1)
    """Share of the sample that must end ok for the release to get the full matrix."""
    race_target: str | None = None
    """There a release races against the present best. Only one that wins or ties gets the full matrix."""

    @property
    def settings(self) -> Settings:
        return Settings(daily_budget=self.daily_budget)


def read_automation(workspace: Workspace) -> Automation:
    config = read_toml(path := workspace.resources / "automation.toml", Automation)
    starts = tuple(f"{prefix}:" for prefix, provider in providers(workspace).items() if not provider.is_mock)
    if stray := [pattern for pattern in config.patterns if not pattern.startswith(starts)]:
        raise BadInput(f"{path}: patterns: {stray[0]!r} must start with one of {', '.join(starts)}.")
    return config
