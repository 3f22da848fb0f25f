"""What a scanner implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Literal, TypeVar

from vulnbench_dagster.core.brief import Brief
from vulnbench_dagster.core.knobs import Knobs
from vulnbench_dagster.core.source import View
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.importers.base import Report

K = TypeVar("K", bound=Knobs)
Needs = Literal["source", "url"]


@dataclass(frozen=True)
class ScanJob(Generic[K]):
    workspace: Workspace
    knobs: K
    view: View
    url: str | None = None
    brief: Brief = field(default_factory=Brief)
    may_download: bool = True


@dataclass(frozen=True)
class Setup:
    """What a scan's result depends on, beside the target and the knobs."""

    tool_versions: dict[str, str] = field(default_factory=dict)
    ruleset_hash: str | None = None


class Scanner(ABC, Generic[K]):
    """The docstring of a subclass describes its asset in the UI."""

    name: ClassVar[str]
    knobs: type[K]
    needs: ClassVar[Needs] = "source"

    def check(self, job: ScanJob[K]) -> None:
        """Runs before any work. Raises `BadInput` for what the user must mend, or `NotApplicable`."""

    @abstractmethod
    def setup(self, job: ScanJob[K]) -> Setup:
        """Runs before each scan, also one that is then reused. May raise `CellFailed`."""

    @abstractmethod
    def scan(self, job: ScanJob[K]) -> tuple[Report, str]:
        """The report, and the tool's raw output. A scan that did not work raises `CellFailed`.

        A source scan names files as the view does; a dynamic scan reports the real URLs.
        """
