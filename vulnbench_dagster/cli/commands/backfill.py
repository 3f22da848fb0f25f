from dataclasses import dataclass, field

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Output, keywords
from vulnbench_dagster.cli.render.terminal import (
    Lines,
    finish,
    say,
)


@Parameter(name="*")
@dataclass(kw_only=True)
class BackfillOptions:
    target: list[str] = field(default_factory=list)
    """These targets, in place of the declared ones."""
    model: list[str] = field(default_factory=list)
    """Only the cells of these models."""
    condition: list[str] = field(default_factory=list)
    """These conditions, in place of the enabled ones."""
    dry_run: bool = False
    """List the cells with the reason for each, estimate their cost, and run nothing."""
    budget: float | None = None
    """Most US dollars to spend on new calls."""
    concurrency: int | None = None
    """Model calls in flight."""
    batch: bool = False
    """Send calls through Anthropic's batch service, at half the price."""
    output: Output = None
    """Write the scorecards of the cells that ran here, as JSON."""
    plain: bool = False
    """No colour and no progress bars."""


def command(*, options: BackfillOptions | None = None) -> int:
    """Run the cells of the declared matrix that are missing, unfinished or stale. Needs no daemon.

    The matrix is the targets, models and enabled conditions in partitions/. Exits 1 when some cell is
    still not complete.
    """
    from vulnbench_dagster.cli.render.estimate import print_estimate, print_states
    from vulnbench_dagster.cli.render.progress import opened
    from vulnbench_dagster.cli.render.results import conclude

    options = options or BackfillOptions()
    flags = keywords(options, "dry_run")
    if options.dry_run:
        plan = Workspace(progress=Lines()).backfill(dry_run=True, **flags)
        for title, part in (("Smoke tests of new releases", plan.smoke_tests), ("Cells to fill", plan.cells)):
            if part.states:
                print_states(part.states, title, plain=options.plain)
            if part.estimate.cells:
                print_estimate(part.estimate, plain=options.plain)
        return finish([] if plan.smoke_tests.states or plan.cells.states else ["Every cell is current."])
    with opened(options.plain) as workspace:
        results = workspace.backfill(**flags)
    if not (results or results.problems):
        say("Every cell is current.")
    return conclude(results, plain=options.plain)
