from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


@Parameter(name="*")
@dataclass(kw_only=True)
class VerifyOptions:
    target: list[str] = field(default_factory=list)
    """Targets that the workspace knows; by default all whose labels have proofs."""
    ground_truth: Path | None = None
    """A Litmus checkout, its bench folder or one case, in place of --target."""
    source: Path | None = None
    """The checkout that holds the proofs, when the labels are kept elsewhere."""
    only: list[str] = field(default_factory=list)
    """The cases to take from labels that hold more."""
    name: str | None = None
    """Name for the target; by default that of the labels' folder."""
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None
    """Write each label's result here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""


def command(*, options: VerifyOptions | None = None) -> int:
    """Run the Foundry proof behind each label, and store whether it is proven, failed or not run.

    Exits 1 when a proof fails. One that cannot be run, for want of forge or an RPC address, is no failure.
    """
    from vulnbench_dagster.cli.verifying import verify_labels

    return verify_labels(options or VerifyOptions())
