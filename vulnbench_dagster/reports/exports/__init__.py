"""Writes stored findings as other tools read them: one file a format."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.registry import discover
from vulnbench_dagster.core.workspace import Workspace


class Exporter(ABC):
    name: ClassVar[str]
    """The value of `--format`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @abstractmethod
    def documents(self, runs: Sequence[tuple[Evaluation, Outcome]]) -> Mapping[str, object]:
        """JSON documents, by their path in the folder that `-o` names. A single one may go to any file."""


def exporters() -> dict[str, type[Exporter]]:
    return discover(__name__, Exporter)
