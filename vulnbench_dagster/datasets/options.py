"""`resources/datasets.toml`: the defaults of the `dataset` commands, and the settings of their assets."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.datasets.advisories.choosing import Choice
from vulnbench_dagster.plumbing.files import read_toml


def options_file(workspace: Workspace) -> Path:
    return workspace.resources / "datasets.toml"


class DatasetOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    platforms: tuple[str, ...] = ()
    """Platforms to scrape; all when empty."""
    months: int = Field(12, ge=1, le=240)
    """How far back to go."""
    min_vulnerabilities: int = Field(5, ge=0)
    min_high_critical: int = Field(1, ge=0)
    declare: bool = False
    """Add the projects that are checked out to partitions/targets.toml, so that automation runs them."""
    pause: float = Field(1.0, ge=0, le=600)
    """Seconds between two requests. It doubles with each retry."""
    attempts: int = Field(4, ge=1, le=10)
    sites: dict[str, str] = {}
    """The address of a platform's list of reports, where it is not the usual one."""
    pairs: dict[str, Choice] = {}
    """The targets that are built from advisories, by name."""

    @classmethod
    def of(cls, workspace: Workspace, **flags: object) -> Self:
        """The workspace's settings, under the flags that were given."""
        saved = read_toml(options_file(workspace), cls)
        given = {name: value for name, value in flags.items() if value is not None}
        try:
            return cls.model_validate(saved.model_dump() | given)
        except ValidationError as error:
            raise BadInput(f"Bad value for {explain(error)}.") from None
