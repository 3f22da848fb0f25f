from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


@Parameter(name="*")
@dataclass(kw_only=True)
class RescoreOptions:
    target: list[str] = field(default_factory=list)
    """Only these targets."""
    condition: list[str] = field(default_factory=list)
    """Only these conditions or tools."""
    model: list[str] = field(default_factory=list)
    """Only these models."""
    evaluation: list[str] = field(default_factory=list)
    """These evaluation ids, which need not be the newest."""
    policy: str | None = None
    """Scoring policy; by default the one that each was last scored under."""
    ground_truth: Path | None = None
    """Corrected labels that are in another file than before. They become the target's labels."""
    judge: str | None = None
    """Model spec of the judge. Targets whose labels are prose are passed over without it."""
    config: str | None = None
    """The judge's knobs, as a JSON object."""
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None
    """Write the scorecards here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""


def command(*, options: RescoreOptions | None = None) -> int:
    """Score stored findings again, against corrected labels or under another policy.

    No scanner or detector runs. Earlier scorecards stay in the history.
    """
    from vulnbench_dagster.cli.rescoring import rescore_stored

    return rescore_stored(options or RescoreOptions())
