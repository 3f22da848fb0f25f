"""What a label format implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from vulnbench_dagster.core.brief import Answer
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.importers.base import Document
from vulnbench_dagster.places.paths import PathIndex
from vulnbench_dagster.plumbing.files import read_text


@dataclass(frozen=True)
class LabelSource:
    """The file or folder that the user named as ground truth."""

    path: Path
    workspace: Workspace | None = None
    progress: Progress = field(default_factory=Progress)
    is_being_declared: bool = False
    """What could not be fetched for them earlier is then tried again."""

    @cached_property
    def document(self) -> Document:
        """A folder gives an empty document."""
        return Document(str(self.path), "" if self.path.is_dir() else read_text(self.path))


class LabelFormat(ABC):
    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    """Other values of `--kind` that mean this format. Formats that share one are told apart by content."""
    answer: ClassVar[Answer] = "cwe"
    blind: ClassVar[bool] = False
    """Whether source that has such labels gives its answers away, and is blinded by default."""
    allows_subset: ClassVar[bool] = False
    """A source folder may hold only some of the labelled files. It is then scored as a sample."""
    grows: ClassVar[bool] = False
    """Its labels are verdicts on findings. There may be none yet, and no detector's input depends on them."""

    @abstractmethod
    def recognises(self, labels: LabelSource) -> bool: ...

    @abstractmethod
    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        """Applies `target.only`. A missing key or a wrong type needs no handling: the caller names it."""

    def projects(self, labels: LabelSource, only: Sequence[str]) -> list[str]:
        """For labels that cover several targets: the value of `--only` for each one that `only` picks."""
        return []

    def app_names(self, labels: LabelSource) -> list[str]:
        """What the labels call their app, besides the name of their file or folder."""
        return []

    def default_source(self, target: Target) -> Path | None:
        """Where the source is when the target does not say."""
        return None

    def select(self, truth: GroundTruth, files: Sequence[str]) -> list[str]:
        """The files that detectors examine, out of all in the source folder."""
        labelled = set(self.place(truth, files).values())
        return [path for path in files if language_of(path) or path in labelled]

    def place(self, truth: GroundTruth, files: Sequence[str]) -> dict[str, str]:
        """The file of each label that is in one of these, by label id."""
        index = PathIndex(files)
        found = ((label.label_id, label.file and index.resolve(label.file)) for label in truth.labels)
        return {label_id: path for label_id, path in found if path}

    def check(self, truth: GroundTruth, root: Path, files: Sequence[str], placed: Mapping[str, str]) -> None:
        """Raise `BadInput` when the labels are not those of this source. `files` are all in the folder."""
        missing = sorted(
            {label.file for label in truth.labels if label.file and label.label_id not in placed}
        )
        if missing:
            raise BadInput(
                f"The labels do not fit the source: {root} lacks {len(missing)} labelled file(s), "
                f"such as {', '.join(missing[:3])}. Check the folder and its commit."
            )
