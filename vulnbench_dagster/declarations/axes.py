"""What a workspace declares of the model and condition axes, in `partitions/`."""

from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, RootModel

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_toml


class DeclaredModel(BaseModel):
    """Any further key is a setting of `resources/providers.toml`, for this model alone."""

    model_config = ConfigDict(extra="allow", frozen=True)

    spec: str | None = None
    """What the table's name stands for. Without it, the name is itself a spec."""
    cutoff: date | None = None
    """The end of its training data."""


class OwnCondition(BaseModel):
    """Another condition, under a name of its own, with other instructions or knobs."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    base: str
    prompt: Path | None = None
    """A text file, from the workspace. It replaces the instructions."""
    knobs: dict[str, Any] = {}
    title: str | None = None


class DeclaredConditions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    enabled: tuple[str, ...] = ("B1", "B3", "C1")
    """The conditions that backfills and automation run."""
    knobs: dict[str, Any] = {}
    """Knob values for every run. Those of a target, then those of a launch, override them."""
    judge: str | None = None
    """Model spec of the judge, for launches that name none."""
    conditions: dict[str, OwnCondition] = {}


def declared_models(workspace: Workspace) -> dict[str, DeclaredModel]:
    """By name."""
    return read_toml(workspace.partitions / "models.toml", RootModel[dict[str, DeclaredModel]]).root


def declared_conditions(workspace: Workspace) -> DeclaredConditions:
    return read_toml(workspace.partitions / "conditions.toml", DeclaredConditions)
