"""The options of the commands that work on stored results."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


@Parameter(name="*")
@dataclass(kw_only=True)
class Choice:
    target: list[str] = field(default_factory=list)
    """Use only these targets. Results on several are pooled."""
    policy: str | None = None
    """Use the scorecards of this policy; by default the one used last."""
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None
    """Write the result here, as JSON."""
    plain: bool = False
    """No colour."""
