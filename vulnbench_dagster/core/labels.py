"""Ground truth, in one shape for every label format."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

from vulnbench_dagster.core.fingerprint import fingerprint


@dataclass(frozen=True, slots=True, kw_only=True)
class Label:
    label_id: Annotated[str, "Unique within one version of a target's labels."]
    vulnerable: Annotated[bool, "False for a safe look-alike."] = True
    category: Annotated[str | None, "Category or class of bug."] = None
    cwes: Annotated[tuple[int, ...], "Accepted CWEs, the primary one first."] = ()
    case_id: Annotated[str | None, "The benchmark case that holds it."] = None
    file: Annotated[str | None, "Path of the file, as the labels give it."] = None
    line: Annotated[int | None, "First line."] = None
    end_line: Annotated[int | None, "Last line."] = None
    url: Annotated[str | None, "Route, for a label on an endpoint."] = None
    method: Annotated[str | None, "HTTP method."] = None
    parameter: Annotated[str | None, "HTTP parameter."] = None
    contract: Annotated[str | None, "Smart contract."] = None
    function: Annotated[str | None, "Function."] = None
    severity: Annotated[str | None, "Severity, in lower case."] = None
    title: Annotated[str | None, "One-line summary."] = None
    description: Annotated[str | None, "The label's own account of the bug."] = None
    details: Annotated[dict[str, Any], "What only this label format has."] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class GroundTruth:
    kind: str
    """The label format that it was read from."""
    family: str
    """The scoring family that applies."""
    labels: tuple[Label, ...]
    classes: tuple[str, ...] = ()
    """The target's whole list of bug classes, where CWEs do not fit."""
    model_labelled: bool = False
    partial: bool = False
    """Real bugs may lack a label, so false positives are an upper bound."""
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def telling_names(self) -> tuple[set[str], set[str]]:
        """The case ids and the categories, which blinding hides."""
        if self.family == "reviewed":  # a verdict must not change a prompt, and so cost new calls
            return set(), set()
        case_ids = {label.case_id for label in self.labels if label.case_id}
        return case_ids, {label.category for label in self.labels if label.category}

    @cached_property
    def hash(self) -> str:
        """Depends on what the labels say, not on their order or on how the file was saved."""
        rows = (
            {name: value for name in label.__slots__ if (value := getattr(label, name)) not in (None, (), {})}
            for label in sorted(self.labels, key=lambda label: label.label_id)
        )
        return fingerprint(self.family, list(rows))
