"""What a step implements, and what it reports."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.workspace import Workspace


@dataclass(frozen=True)
class Summary:
    headline: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    problems: dict[str, str] = field(default_factory=dict)
    """What could not be done, and why. The rest stands."""


class Step(BaseModel, ABC):
    """Its fields are the asset's configuration. A relative path starts from the workspace."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)
    makes: ClassVar[str]

    @classmethod
    def of(cls, values: dict[str, object]) -> Self:
        try:
            return cls.model_validate({name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise BadInput(f"Bad value for {explain(error)}.") from None

    @abstractmethod
    def check(self, workspace: Workspace) -> None:
        """Raise `BadInput` for whatever can be refused before the work."""

    @abstractmethod
    def run(self, workspace: Workspace, progress: Progress) -> Summary: ...


def data_set_file(workspace: Workspace, named: Path | None, stage: str) -> Path:
    if named:
        return workspace.root / named
    if not (found := list(workspace.root.glob(f"datasets/{stage}-*.json"))):
        raise BadInput(f"Name a data set file: {workspace.root} has no datasets/{stage}-*.json.")
    return max(found, key=lambda path: (path.stat().st_mtime, path.name))
