"""Litmus cases, v0 and v1: one case file, the `bench` folder, or a whole checkout."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from vulnbench_dagster.core.contract_classes import LITMUS, litmus_alias
from vulnbench_dagster.core.errors import BadInput, explain, unknown
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.places.paths import normalise

_NOT_CONTRACTS = {"lib", "script", "test"}


def _inside(path: str) -> str:
    if normalise(path).startswith(".."):
        raise ValueError("the path leaves the checkout")
    return normalise(path)


_Name = Annotated[str, Field(min_length=1)]
_Path = Annotated[_Name, AfterValidator(_inside)]


class _Shape(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)


class _Bug(_Shape):
    contract: _Name
    function: str | None = None
    lines: list[PositiveInt] | None = None
    vuln_class: _Name = Field(alias="class")
    description: str | None = None


class _Twin(_Shape):
    scan_target: _Path
    contract: _Name
    lines: list[PositiveInt] | None = None
    poc_contract: _Name


class _Case(_Shape):
    schema_version: Annotated[str, Field(pattern=r"^[01]\.")] | None = None
    id: _Name
    title: str | None = None
    severity: str = ""
    scan_target: str = ""
    poc: _Path | None = None
    poc_test: str | None = None
    requires_env: list[str] = []
    ground_truth: list[_Bug] = Field(min_length=1)
    # Our own additions to the format.
    poc_contract: str | None = None
    twin: _Twin | None = None
    model_labelled: bool = False


class LitmusCases(LabelFormat):
    name = "litmus"
    answer = "class"
    blind = True
    allows_subset = True

    def recognises(self, labels: LabelSource) -> bool:
        return any({"id", "ground_truth"} <= each.document.fields.keys() for each in _case_files(labels))

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        cases: dict[str, _Case] = {}
        for case in map(_read_case, _case_files(labels)):
            if cases.setdefault(case.id, case) is not case:
                raise BadInput(f"Two files in {labels.path} hold the case {case.id}.")
        for name in target.only:
            if name not in cases:
                raise unknown("case", name, cases)
        every = tuple(label for case in cases.values() for label in _labels(case))
        chosen = tuple(label for label in every if not target.only or label.case_id in target.only)
        examined = [label for label in chosen if label.file] or chosen
        own_classes = {label.category for label in examined if label.category} - LITMUS.keys()
        return GroundTruth(
            kind=self.name,
            family="contracts",
            labels=chosen,
            classes=(*LITMUS, *sorted(own_classes)),
            model_labelled=any(case.model_labelled for case in cases.values()),
            details={"every_label": every, "proof_root": _checkout(labels.path)},
        )

    def default_source(self, target: Target) -> Path | None:
        root = _checkout(target.ground_truth)
        labels = self.read(LabelSource(target.ground_truth), target).labels
        return root if any(label.file and (root / label.file).is_file() for label in labels) else None

    def select(self, truth: GroundTruth, files: Sequence[str]) -> list[str]:
        """The scan targets alone: proofs and helpers would give the answers away."""
        if any(label.file for label in truth.labels):
            return sorted(set(self.place(truth, files).values()))
        # An external corpus names contracts, but no file.
        return [
            path
            for path in files
            if path.endswith(".sol")
            and not path.endswith((".t.sol", ".s.sol"))
            and _NOT_CONTRACTS.isdisjoint(path.split("/"))
        ]

    def check(self, truth: GroundTruth, root: Path, files: Sequence[str], placed: Mapping[str, str]) -> None:
        if not placed:
            super().check(truth, root, files, placed)


def _bench(path: Path) -> Path:
    if not path.is_dir():
        return path.parent
    return path / "bench" if (path / "bench").is_dir() else path


def _checkout(path: Path) -> Path:
    """The folder that a case's paths start from."""
    bench = _bench(path.resolve())
    return bench.parent if bench.name == "bench" else bench


def _case_files(labels: LabelSource) -> list[LabelSource]:
    if not labels.path.is_dir():
        return [labels]
    return [LabelSource(path) for path in sorted(_bench(labels.path).glob("case*.json"))]


def _read_case(file: LabelSource) -> _Case:
    try:
        return _Case.model_validate(file.document.json)
    except ValidationError as error:
        raise BadInput(f"{file.path} is not a Litmus case: {explain(error)}.") from error


def _labels(case: _Case) -> Iterator[Label]:
    # A remark may follow the path, and an external corpus names a repository instead.
    path = case.scan_target.partition(" (")[0]
    proof = case.model_dump(include={"poc", "poc_test", "poc_contract", "requires_env"}) if case.poc else {}
    for number, bug in enumerate(case.ground_truth, 1):
        label = Label(
            label_id=f"{case.id}.{number}",
            case_id=case.id,
            category=litmus_alias(bug.vuln_class),
            file=_inside(path) if path.endswith((".sol", ".vy")) else None,
            line=min(bug.lines or [], default=None),
            end_line=max(bug.lines or [], default=None),
            contract=bug.contract,
            function=bug.function or None,
            severity=case.severity.lower() or None,
            title=case.title,
            description=bug.description,
            details=proof,
        )
        yield label
        if twin := case.twin:
            yield replace(
                label,
                label_id=f"{label.label_id}-twin",
                vulnerable=False,
                file=twin.scan_target,
                line=min(twin.lines or [], default=None),
                end_line=max(twin.lines or [], default=None),
                contract=twin.contract,
                description=f"The same code as {bug.contract}, with that bug fixed.",
                details=proof and proof | {"poc_contract": twin.poc_contract},
            )
