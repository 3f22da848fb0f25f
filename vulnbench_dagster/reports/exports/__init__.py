"""Writes stored findings as other tools read them: one file a format."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plugins import discover


class Exporter(ABC):
    name: ClassVar[str]
    """The value of `--format`."""
    is_by_target: ClassVar[bool] = False
    """It makes a file for each target, so a name with no ending is a folder also when there is one."""

    def __init__(self, workspace: Workspace, left_out: Sequence[Evaluation] = ()) -> None:
        """`left_out` are the chosen evaluations that have no result."""
        self.workspace = workspace
        self.left_out = left_out

    @abstractmethod
    def documents(self, runs: Sequence[tuple[Evaluation, Outcome]]) -> Mapping[str, object]:
        """JSON values or texts, by their path in the folder that `-o` names. One may go to any file."""


def exporters() -> dict[str, type[Exporter]]:
    return discover(__name__, Exporter, None)
