from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import keywords
from vulnbench_dagster.cli.render.terminal import (
    Lines,
    finish,
    printable,
)


@Parameter(name="*")
@dataclass(kw_only=True)
class ReportOptions:
    output: Annotated[list[Path], Parameter(name=["--output", "-o"])] = field(default_factory=list)
    """Files to write, each ending in .html or .md. By default, both as vulnbench-report in the workspace."""
    target: list[str] = field(default_factory=list)
    """Only these targets."""
    policy: str | None = None
    """Score every result under this policy; by default the one that most results on a target have."""
    mistakes: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None
    """Most false positives and misses to show with their code; 20000 by default. 0 leaves all out."""


def command(*, options: ReportOptions | None = None) -> None:
    """Write the stored results as one self-contained HTML file, and as Markdown. Makes no call."""
    written = Workspace(progress=Lines()).report(**keywords(options or ReportOptions()))
    print(printable(f"Does the model help? {written.headline}"))
    finish(f"Wrote {path}" for path in written.paths)
