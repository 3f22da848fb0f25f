import sys
from dataclasses import dataclass, field

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Output, keywords
from vulnbench_dagster.cli.render.terminal import (
    Lines,
)


@Parameter(name="*")
@dataclass(kw_only=True)
class ExportOptions:
    format: str | None = None
    """csv, json or parquet; for findings also sarif, scabench or auditagent. By default the ending of -o."""
    target: list[str] = field(default_factory=list)
    """Only these targets."""
    condition: list[str] = field(default_factory=list)
    """Only these conditions or tools."""
    model: list[str] = field(default_factory=list)
    """Only these models."""
    evaluation: list[str] = field(default_factory=list)
    """Only these evaluation ids."""
    output: Output = None
    """The file, or the folder for a format that makes several. By default standard output."""


def command(relation: str = "findings", /, *, options: ExportOptions | None = None) -> int:
    """Write findings as SARIF, or any relation as CSV, JSON or Parquet.

    A table holds the whole history. SARIF holds the newest evaluation of each cell, variant and repeat.

    Parameters
    ----------
    relation
        A table of the database, such as leaderboard or matches.
    """
    exported = Workspace(progress=Lines()).export(relation, **keywords(options or ExportOptions()))
    sys.stdout.write(exported.text)
    return 0 if exported.succeeded else 1
