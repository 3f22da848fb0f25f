from dataclasses import dataclass, field
from pathlib import Path

from cyclopts import Parameter

from vulnbench_dagster.cli.flags import Output, keywords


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
    """Scoring policy; by default the one that was last chosen for each, else the family's default."""
    ground_truth: Path | None = None
    """Corrected labels that are in another file than before. They become the target's labels."""
    judge: str | None = None
    """Model spec of the judge. Targets whose labels are prose are passed over without it."""
    config: str | None = None
    """The judge's knobs, as a JSON object."""
    output: Output = None
    """Write the scorecards here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""


def command(*, options: RescoreOptions | None = None) -> int:
    """Score stored findings again, against corrected labels or under another policy.

    No scanner or detector runs. Earlier scorecards stay in the history.
    """
    from vulnbench_dagster.cli.render.progress import opened
    from vulnbench_dagster.cli.render.results import conclude

    options = options or RescoreOptions()
    with opened(options.plain) as workspace:
        results = workspace.rescore(**keywords(options))
    return conclude(results, plain=options.plain)
