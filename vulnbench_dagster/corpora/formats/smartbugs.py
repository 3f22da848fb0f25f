"""The `vulnerabilities.json` of SmartBugs Curated: the lines and DASP class of each bug in each file."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, Field, PositiveInt, TypeAdapter, ValidationError

from vulnbench_dagster.core.contract_classes import DASP, dasp_class
from vulnbench_dagster.core.errors import BadInput, explain, unknown
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.places.paths import normalise

_FILE = "vulnerabilities.json"


class _Bug(BaseModel):
    lines: list[PositiveInt] = Field(min_length=1)
    category: str = Field(pattern=r"[^\W_]")


class _Entry(BaseModel):
    path: str = Field(min_length=1)
    vulnerabilities: list[_Bug]


class SmartBugs(LabelFormat):
    name = "smartbugs"
    answer = "class"
    blind = True
    allows_subset = True

    def recognises(self, labels: LabelSource) -> bool:
        file = _file(labels)
        match file.document.json if file.path.is_file() else None:
            case [{"path": _, "vulnerabilities": _}, *_]:
                return True
        return False

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        try:
            entries = TypeAdapter(list[_Entry]).validate_python(_file(labels).document.json)
        except ValidationError as error:
            raise BadInput(f"{_file(labels).path} is not a SmartBugs list: {explain(error)}.") from error
        every = tuple(label for entry in entries for label in _labels(entry))
        known = {name for label in every for name in _names(label)}
        for name in target.only:
            if name not in known:
                raise unknown("folder or file", name, {Path(entry.path).parent.name for entry in entries})
        classes = {*DASP, *(label.category for label in every if label.category)} - {"other"}
        return GroundTruth(
            kind=self.name,
            family="contracts",
            labels=tuple(label for label in every if not target.only or _names(label) & set(target.only)),
            classes=tuple(sorted(classes)),
            partial=True,
            details={"every_label": every},
        )

    def default_source(self, target: Target) -> Path | None:
        root = _file(LabelSource(target.ground_truth)).path.parent
        return root if (root / "dataset").is_dir() else None

    def select(self, truth: GroundTruth, files: Sequence[str]) -> list[str]:
        return sorted(set(self.place(truth, files).values()))

    def check(self, truth: GroundTruth, root: Path, files: Sequence[str], placed: Mapping[str, str]) -> None:
        if not placed:
            super().check(truth, root, files, placed)


def _file(labels: LabelSource) -> LabelSource:
    return LabelSource(labels.path / _FILE) if labels.path.is_dir() else labels


def _names(label: Label) -> set[str]:
    """What `--only` may call a label's file: its path, its name, or its folder."""
    path = Path(label.file or "")
    return {path.as_posix(), path.name, path.parent.name}


def _labels(entry: _Entry) -> Iterator[Label]:
    path = normalise(entry.path)
    if not entry.vulnerabilities:
        yield Label(label_id=path, case_id=path, file=path, vulnerable=False)
    for bug in entry.vulnerabilities:
        category = dasp_class(bug.category)
        yield Label(
            label_id=f"{path}:{min(bug.lines)}:{category}",
            case_id=path,
            category=category,
            file=path,
            line=min(bug.lines),
            end_line=max(bug.lines),
        )
