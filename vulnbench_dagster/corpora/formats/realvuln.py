"""RealVuln's `ground-truth.json`: real bugs and safe decoys, each with a file, lines and accepted CWEs."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from vulnbench_dagster.core.errors import BadInput, explain, unknown
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.importers.fields import line_number, severity, typed_cwes
from vulnbench_dagster.places.paths import normalise

_FILE = "ground-truth.json"

_Text = Annotated[str, Field(min_length=1)]
_Line = Annotated[int | None, BeforeValidator(line_number)]


class _Shape(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True, extra="allow")


class _Lines(_Shape):
    start_line: _Line = Field(None, validation_alias=AliasChoices("start_line", "line"))
    end_line: _Line = None
    function: str | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start_line and self.end_line and self.end_line < self.start_line:
            raise ValueError(f"it ends on line {self.end_line}, before it starts")
        return self


class _OtherPlace(_Lines):
    file: _Text


class _Evidence(_Shape):
    description: str | None = None


class _Entry(_Shape):
    id: _Text
    is_vulnerable: bool
    file: _Text
    location: _Lines | None = None
    primary_cwe: str | None = None
    acceptable_cwes: list[str] = []
    acceptable_locations: list[_OtherPlace] = []
    scoring: Literal["scored", "non_scoring"] = "scored"
    vulnerability_class: str | None = None
    severity: str | None = None
    evidence: _Evidence | None = None


class RealVuln(LabelFormat):
    name = "realvuln"
    aliases = ("realistic",)
    blind = True

    def recognises(self, labels: LabelSource) -> bool:
        file = _file(labels)
        match file.document.json if file.path.is_file() else None:
            case {"findings": [{"is_vulnerable": _}, *_]} | {"findings": list(), "repo_id": _}:
                return True
        return False

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        file = _file(labels)
        document = file.document.fields
        app = str(document.get("repo_id", ""))
        for name in target.only:
            if name not in (app, file.path.parent.name):
                raise unknown("app", name, [app])
        entries = enumerate(document["findings"], 1)
        read = tuple(_read_entry(entry, file.path, number) for number, entry in entries)
        details = {"app": app, "commit": str(document.get("commit_sha") or "").strip()}
        return GroundTruth(kind=self.name, family="located", labels=read, details=details)

    def app_names(self, labels: LabelSource) -> list[str]:
        file = _file(labels)
        short = (
            file.path.absolute().parent.name.removeprefix("realvuln-") if file.path.name == _FILE else None
        )
        return [str(name) for name in (file.document.fields.get("repo_id"), short) if name]


def _file(labels: LabelSource) -> LabelSource:
    return LabelSource(labels.path / _FILE) if labels.path.is_dir() else labels


def _read_entry(entry: Any, origin: Path, number: int) -> Label:
    try:
        return _label(_Entry.model_validate(entry))
    except ValueError as error:
        name = f" ({entry['id']})" if isinstance(entry, dict) and "id" in entry else ""
        problem = explain(error) if isinstance(error, ValidationError) else error
        raise BadInput(f"{origin}, entry {number}{name}: {problem}.") from error


def _label(entry: _Entry) -> Label:
    named = [entry.primary_cwe or "", *entry.acceptable_cwes]
    cwes = tuple(dict.fromkeys(cwe for text in named for cwe in typed_cwes(text)))
    if not cwes:
        raise ValueError("it names no CWE")
    lines = entry.location or _Lines()
    for part in (entry, lines, *entry.acceptable_locations):
        known = type(part).model_fields
        for key in part.model_extra or ():
            # Its makers add fields of their own, so only a near miss or a stray line number is a fault.
            if get_close_matches(key, known, cutoff=0.85) or ("line" in key.lower() and not lines.start_line):
                raise ValueError(f"{key!r} is not read; the fields here are {', '.join(known)}")
    details = {
        "non_scoring": entry.scoring == "non_scoring",
        "also_at": [
            {"file": normalise(place.file), "line": place.start_line, "end_line": place.end_line}
            for place in entry.acceptable_locations
        ],
    }
    return Label(
        label_id=entry.id,
        vulnerable=entry.is_vulnerable,
        category=entry.vulnerability_class or f"CWE-{cwes[0]}",
        cwes=cwes,
        file=normalise(entry.file),
        line=lines.start_line,
        end_line=lines.end_line,
        function=lines.function,
        severity=severity(entry.severity),
        description=entry.evidence.description if entry.evidence else None,
        details={key: value for key, value in details.items() if value},
    )
