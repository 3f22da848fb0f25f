"""What a condition implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic, Self

from vulnbench_dagster.conditions.workbench import K, Workbench
from vulnbench_dagster.core.evaluation import DetectorKind
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.scanners.base import Needs, Scanner


class Condition(ABC, Generic[K]):
    """The docstring of a subclass describes it in the UI and in the manual."""

    id: str
    title: str
    knobs: type[K]
    uses_model: bool = True
    scanner: type[Scanner[Any]] | None = None
    """The scan that it starts from. Its own knobs then include the scanner's."""
    baseline: str | None = None
    """For triage: the condition that is its scanner alone."""
    needs: Needs = "source"
    is_unmetered: bool = False
    """It may spend money through calls that the journal does not see, so its cost is unknown."""
    model_settings: Collection[str] | None = None
    """For one that writes its own requests: those of a model's settings that still apply."""
    base: str | None = None
    """For one of `partitions/conditions.toml`: the condition that it is made from."""
    prompt_file: Path | None = None
    presets: Mapping[str, Any] = MappingProxyType({})
    """Knob values that go with its name."""

    @classmethod
    def instances(cls, workspace: Workspace) -> Sequence[Self]:
        """Override to make several conditions of one class, from what the workspace declares."""
        return [cls()]

    @property
    def kind(self) -> DetectorKind | None:
        """Override where a scanner or a model takes part in some other way."""
        if self.uses_model:
            return "hybrid" if self.scanner else "model"
        return None if self.is_unmetered else "scanner"

    @property
    def shared_scanner(self) -> type[Scanner[Any]] | None:
        """Its scanner, unless its presets make the scan one of its own."""
        return (
            None if self.scanner and self.presets.keys() & self.scanner.knobs.model_fields else self.scanner
        )

    def check(self, bench: Workbench[K]) -> None:
        """Runs before any work, with no model or scan. Raises `BadInput` or `NotApplicable`."""

    def inputs(self, bench: Workbench[K]) -> object:
        """What else the result depends on, such as a file that a knob names. A change runs it again."""
        return None

    def rehearse(self, bench: Workbench[K]) -> Outcome:
        """For an estimate: ask what `detect` would. Override when `detect` also runs a tool or writes."""
        return self.detect(bench)

    @abstractmethod
    def detect(self, bench: Workbench[K]) -> Outcome:
        """Raises `CellFailed` when there is no result at all."""
