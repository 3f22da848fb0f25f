"""What a workspace declares of the model and condition axes, in `partitions/`."""

from datetime import date
from typing import Any

from pydantic import BaseModel, ConfigDict, RootModel

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_toml


class DeclaredModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    cutoff: date | None = None
    """The end of its training data."""


class DeclaredConditions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    enabled: tuple[str, ...] = ("B1", "B3", "C1")
    """The conditions that backfills and automation run."""
    knobs: dict[str, Any] = {}
    """Knob values for every run. Those of a target, then those of a launch, override them."""
    judge: str | None = None
    """Model spec of the judge, for launches that name none."""


def declared_models(workspace: Workspace) -> dict[str, DeclaredModel]:
    """By spec."""
    return read_toml(workspace.partitions / "models.toml", RootModel[dict[str, DeclaredModel]]).root


def declared_conditions(workspace: Workspace) -> DeclaredConditions:
    return read_toml(workspace.partitions / "conditions.toml", DeclaredConditions)
