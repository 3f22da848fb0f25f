"""Flags that several commands share, and how flags become the API's keywords."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.plumbing.files import parse_json

Output = Annotated[Path | None, Parameter(name=["--output", "-o"])]

_PLURALS = ("condition", "model", "target", "evaluation")


@Parameter(name="*")
@dataclass(kw_only=True)
class Choice:
    target: list[str] = field(default_factory=list)
    """Use only these targets. Results on several are pooled."""
    policy: str | None = None
    """Score the results under this policy; by default the one that all were last scored under."""
    output: Output = None
    """Write the result here, as JSON."""
    plain: bool = False
    """No colour."""


def keywords(options: object, *without: str) -> dict[str, Any]:
    """A flag that takes several names is singular, and its keyword plural."""
    flags = {name: value for name, value in vars(options).items() if name not in ("plain", *without)}
    if "config" in flags:
        flags["config"] = config_of(flags["config"])
    return {
        name + "s" * (name in _PLURALS and isinstance(value, list)): value for name, value in flags.items()
    }


def config_of(text: str | None) -> dict[str, Any]:
    if not isinstance(knobs := parse_json(text or "{}", "--config"), dict):
        raise BadInput("""--config takes a JSON object, such as '{"max_files": 20}'.""")
    return knobs
