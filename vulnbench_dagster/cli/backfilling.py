"""Carries out `vulnbench backfill`."""

from collections.abc import Sequence

from vulnbench_dagster.cli.backfill_options import BackfillOptions
from vulnbench_dagster.cli.estimate_table import print_estimate
from vulnbench_dagster.cli.outputs import check_deliverable, deliver
from vulnbench_dagster.cli.progress import showing_progress
from vulnbench_dagster.cli.settings import settings_of
from vulnbench_dagster.cli.terminal import complain, print_table, say
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import declared_targets, find_target
from vulnbench_dagster.pipeline.automation.config import read_automation
from vulnbench_dagster.pipeline.automation.gaps import Gap, find_gaps
from vulnbench_dagster.pipeline.automation.matrix import declared_cells
from vulnbench_dagster.pipeline.automation.releases import read_releases
from vulnbench_dagster.pipeline.automation.smoke import admit_releases, smoke_gaps, smoke_launch
from vulnbench_dagster.pipeline.estimate import estimate
from vulnbench_dagster.pipeline.launch import Launch


def backfill(options: BackfillOptions) -> int:
    workspace = Workspace.current()
    check_deliverable(workspace, options.output)
    flags = {name: getattr(options, name) for name in ("budget", "concurrency", "batch")}
    launch, config = Launch(workspace, settings_of(**flags)), read_automation(workspace)
    _check(launch, options)
    smoke = smoke_launch(launch, config)
    is_narrowed = bool(options.target or options.model or options.condition)
    tests = [] if is_narrowed else [gap for gap in smoke_gaps(smoke, config).values() if gap]
    if options.dry_run:
        _show(smoke, tests, "Smoke tests of new releases", options.plain)
        _show(launch, gaps := _gaps(launch, options), "Cells to fill", options.plain)
        if not (tests or gaps):
            say("Every cell is current.")
        return 0
    results = _fill(smoke, tests, options.plain)
    untried = [] if is_narrowed else admit_releases(smoke, config)
    gaps = _gaps(launch, options)
    results += _fill(launch, gaps, options.plain)
    code = deliver(workspace, results, output=options.output, plain=options.plain)
    held = [gap for gap in (*untried, *gaps) if not gap.can_run]
    for gap in held:
        complain(f"{gap.cell} did not run. {gap.reason}")
    if not (results or held):
        say("Every cell is current.")
    return 1 if held else code


def _check(launch: Launch, options: BackfillOptions) -> None:
    if not (options.target or declared_targets(launch.workspace)):
        raise BadInput("No target is declared. Add one with `vulnbench targets`, or give --target.")
    for name in options.target:
        find_target(launch.workspace, name)
    for spec in options.model:
        launch.model(spec)
    waiting = read_releases(launch.workspace).at("smoke")
    if not (waiting or declared_cells(launch, options.target, options.model, options.condition)):
        raise BadInput(
            "There is no cell to fill. Add a model with `vulnbench models add SPEC`, or check `enabled` in "
            "partitions/conditions.toml."
        )


def _gaps(launch: Launch, options: BackfillOptions) -> list[Gap]:
    cells = declared_cells(launch, options.target, options.model, options.condition)
    return find_gaps(launch, cells, thorough={cell.model for cell in cells})


def _fill(launch: Launch, gaps: Sequence[Gap], plain: bool) -> list[Result]:
    if not (cells := [gap.cell for gap in gaps if gap.can_run]):
        return []
    from vulnbench_dagster.launcher import run_cells  # Dagster is slow to import

    launch.is_planned = True
    with showing_progress(plain) as launch.progress:
        return run_cells(launch, cells)


def _show(launch: Launch, gaps: Sequence[Gap], title: str, plain: bool) -> None:
    if gaps:
        rows = [
            (each.cell.target, each.cell.model or "", each.cell.condition, each.state, each.reason)
            for each in gaps
        ]
        print_table(("Target", "Model", "Condition", "State", "Why"), rows, title=title, plain=plain)
    if cells := [gap.cell for gap in gaps if gap.can_run]:
        print_estimate(estimate(launch, cells), plain=plain)
