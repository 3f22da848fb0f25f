"""Our own TOML sheet: located labels, who made them, and checksums of the source that they describe."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.source import read_source
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.corpora.formats.pairs import PairFile
from vulnbench_dagster.importers.fields import typed_cwes
from vulnbench_dagster.places.paths import PathIndex
from vulnbench_dagster.places.spellings import parse_place
from vulnbench_dagster.plumbing.files import read_toml


def _cwes(value: object) -> tuple[int, ...]:
    return typed_cwes(", ".join(map(str, value)) if isinstance(value, list) else str(value))


_Place = Annotated[str, AfterValidator(lambda location: parse_place(location) and location)]
_Cwes = Annotated[tuple[int, ...], BeforeValidator(_cwes)]


class _Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, defer_build=True)


class _Row(_Shape):
    id: str = Field(min_length=1)
    title: str | None = None
    vulnerable: bool = True
    cwes: _Cwes = Field(min_length=1)
    location: _Place
    also: list[_Place] = []


class _Sheet(_Shape):
    model_labelled: bool = False
    partial: bool = False
    commit: str | None = Field(None, pattern=r"^[0-9a-f]{7,40}$")
    label: list[_Row] = []
    checksums: dict[str, str] = {}


class LabelSheet(LabelFormat):
    name = "sheet"
    aliases = ("realistic",)

    def recognises(self, labels: LabelSource) -> bool:
        return labels.path.suffix.lower() == ".toml" and not PairFile().recognises(labels)

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        if target.only:
            raise BadInput(f"{labels.path} labels one app, so --only has nothing to pick.")
        sheet = read_toml(labels.path, _Sheet)
        return GroundTruth(
            kind=self.name,
            family="located",
            labels=tuple(map(_label, sheet.label)),
            model_labelled=sheet.model_labelled,
            partial=sheet.partial,
            details={"commit": sheet.commit, "checksums": sheet.checksums},
        )

    def check(self, truth: GroundTruth, root: Path, files: Sequence[str], placed: Mapping[str, str]) -> None:
        super().check(truth, root, files, placed)
        index = PathIndex(files)
        for label in truth.labels:
            main: dict[str, Any] = {"file": label.file, "line": label.line, "end_line": label.end_line}
            for place in (main, *label.details.get("also_at", ())):
                if problem := _misfit(root, index.resolve(place["file"]), place["end_line"] or place["line"]):
                    raise BadInput(
                        f"The labels do not fit the source: {label.label_id} is in {place['file']}, "
                        f"which {problem}. Check {root} and its commit."
                    )


def _misfit(root: Path, path: str | None, last_line: int | None) -> str | None:
    if not path:
        return "is missing"
    with suppress(UnitError):  # a file that cannot be read costs its own unit
        if last_line and last_line > len(read_source(root, path).lines):
            return f"has no line {last_line}"
    return None


def _label(row: _Row) -> Label:
    return Label(
        label_id=row.id,
        vulnerable=row.vulnerable,
        category=f"CWE-{row.cwes[0]}",
        cwes=row.cwes,
        title=row.title,
        details={"also_at": list(map(parse_place, row.also))} if row.also else {},
        **parse_place(row.location),
    )
