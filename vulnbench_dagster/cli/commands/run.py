from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Output, keywords
from vulnbench_dagster.cli.render.terminal import Lines


@Parameter(name="*")
@dataclass(kw_only=True)
class RunOptions:
    condition: list[str]
    """Conditions to run, such as B1 B3 C1. `vulnbench list` shows them."""
    model: list[str] = field(default_factory=list)
    """Names from partitions/models.toml, or specs such as `mock`, `local:NAME` or `api:anthropic:NAME`."""
    target: list[str] = field(default_factory=list)
    """Targets that the workspace knows, such as demo."""
    source: Path | None = None
    """Source folder, in place of --target."""
    ground_truth: Path | None = None
    """Labels of that source."""
    kind: str | None = None
    """Format of the labels, where their content does not tell."""
    only: list[str] = field(default_factory=list)
    """The cases, or the project, to take from labels that hold more."""
    url: str | None = None
    """Address of the running app, for dynamic conditions."""
    name: str | None = None
    """Name for the target; by default that of the labels' folder."""
    config: str | None = None
    """Knobs, as a JSON object."""
    sample: int | None = None
    """Examine a seeded, stratified sample of this many files."""
    sample_seed: int | None = None
    """Seed of the sample; 42 by default."""
    until_ci: float | None = None
    """Grow the sample until the headline score's 95% interval is within this of it."""
    race: bool = False
    """Find the best of these models and conditions: grow a shared sample, and drop those that trail."""
    repeats: int | None = None
    """Evaluate each model cell this many times, with calls of its own each time."""
    blind: Annotated[bool | None, Parameter(negative="--no-blind")] = None
    """Hide comments and label hints from detectors. The default depends on the target."""
    policy: str | None = None
    """Scoring policy; by default that of the labels' family."""
    judge: str | None = None
    """Model spec of the judge, for labels that are prose."""
    scan_in: Path | None = None
    """Take the scanner's findings from this file instead of scanning."""
    scan_out: Path | None = None
    """Write the scanner's findings to this file. With no --model, only the scanner runs."""
    concurrency: int | None = None
    """Model calls in flight."""
    budget: float | None = None
    """Most US dollars to spend on new calls."""
    batch: bool = False
    """Send calls through Anthropic's batch service, at half the price."""
    dry_run: bool = False
    """Estimate calls, tokens and dollars, and do nothing."""
    checkpoint: Path | None = None
    """Keep a second copy of the model calls in this file, and resume from it."""
    fresh: bool = False
    """Reuse no earlier call, scan or evaluation."""
    output: Output = None
    """Write the scorecards here, as JSON."""
    findings_out: Path | None = None
    """Write every finding here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""


def command(*, options: RunOptions) -> int:
    """Run conditions on targets with models, score them and store the results.

    Work that is stored already is reused. Exits 0 when every cell is complete, 1 when some cell is not,
    and 2 on bad input.
    """
    from vulnbench_dagster.cli.render.progress import opened

    flags = keywords(options, "dry_run")
    if options.dry_run:
        from vulnbench_dagster.cli.render.estimate import print_estimate

        print_estimate(Workspace(progress=Lines()).run(dry_run=True, **flags), plain=options.plain)
        return 0
    with opened(options.plain) as workspace:
        results = workspace.run(**flags)
    from vulnbench_dagster.cli.render.results import conclude

    return conclude(results, plain=options.plain)
