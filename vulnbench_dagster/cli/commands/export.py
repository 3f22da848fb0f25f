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
    """csv, json, parquet or bundle; for findings also sarif, scabench or auditagent. Else as -o ends."""
    target: list[str] = field(default_factory=list)
    """Only these targets."""
    condition: list[str] = field(default_factory=list)
    """Only these conditions or tools."""
    model: list[str] = field(default_factory=list)
    """Only these models."""
    evaluation: list[str] = field(default_factory=list)
    """Only these evaluation ids."""
    with_text: bool = False
    """Put the words of findings, labels and judges in a bundle. They may quote source code."""
    with_prompts: bool = False
    """Put those words in a bundle, and every prompt and reply too. Prompts hold source code."""
    output: Output = None
    """The file, or the folder for a format that makes several. By default standard output."""


def command(relation: str = "findings", /, *, options: ExportOptions | None = None) -> int:
    """Write findings as SARIF, any relation as CSV, JSON or Parquet, or results as a bundle.

    A table holds the whole history. SARIF holds the newest evaluation of each cell, variant and repeat.

    Parameters
    ----------
    relation
        A table of the database, such as leaderboard or matches.
    """
    exported = Workspace(progress=Lines()).export(relation, **keywords(options or ExportOptions()))
    sys.stdout.write(exported.text)
    return 0 if exported.succeeded else 1
