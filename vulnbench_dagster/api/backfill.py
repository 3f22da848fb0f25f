"""`status` and `backfill`: the declared matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Unpack, overload

from typing_extensions import TypedDict

from vulnbench_dagster.api.arguments import checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.api.racing import race_releases
from vulnbench_dagster.api.results import Results, check_outputs
from vulnbench_dagster.automation.config import read_automation
from vulnbench_dagster.automation.matrix import declared_cells
from vulnbench_dagster.automation.releases import read_releases
from vulnbench_dagster.automation.smoke import admit_releases, smoke_context, smoke_gaps
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import CellState
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.corpora.targets import declared_targets, find_target
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.estimate import CostEstimate, estimate
from vulnbench_dagster.engine.status import states_of
from vulnbench_dagster.plumbing.files import check_writable, write_json


class BackfillFlags(TypedDict, total=False, closed=True):
    targets: Names
    models: Names
    conditions: Names
    budget: float | None
    concurrency: int | None
    batch: bool
    output: Place | None


@dataclass(frozen=True)
class OpenCells:
    states: list[CellState]
    estimate: CostEstimate
    """Of those that can run."""


@dataclass(frozen=True)
class BackfillPlan:
    smoke_tests: OpenCells
    cells: OpenCells


@checked
def status(
    self: Handle,
    *,
    targets: Names = (),
    models: Names = (),
    conditions: Names = (),
    output: Place | None = None,
) -> list[CellState]:
    """The state of each cell of the declared matrix, and why. Calls no model and runs no scan."""
    check_writable(path := path_of(output))
    _check(context := context_of(self), targets, models, conditions)
    states = states_of(context, declared_cells(context, targets, models, conditions))
    if path:
        write_json(path, list(map(vars, states)))
    return states


@overload
def backfill(self: Handle, *, dry_run: Literal[False] = False, **flags: Unpack[BackfillFlags]) -> Results: ...
@overload
def backfill(self: Handle, *, dry_run: Literal[True], **flags: Unpack[BackfillFlags]) -> BackfillPlan: ...
@checked
def backfill(
    self: Handle, *, dry_run: bool = False, **flags: Unpack[BackfillFlags]
) -> Results | BackfillPlan:
    """Run the cells of the declared matrix that are missing, unfinished or stale. Needs no daemon."""
    check_outputs(self.folders, flags.get("output"))
    context = context_of(self, None, **{name: flags.get(name) for name in ("budget", "concurrency", "batch")})
    axes = flags.get("targets", ()), flags.get("models", ()), flags.get("conditions", ())
    config = read_automation(self.folders)
    _check(context, *axes)
    smoke = smoke_context(context, config)
    tests = [] if any(axes) else [each for each in smoke_gaps(smoke, config).values() if each]

    def open_cells() -> list[CellState]:
        return [
            each for each in states_of(context, declared_cells(context, *axes)) if each.state != "current"
        ]

    if dry_run:
        if waiting := [] if any(axes) else read_releases(self.folders).at("race"):
            context.progress.say(f"The race of {', '.join(waiting)} is not in this estimate.")
        return BackfillPlan(_estimated(smoke, tests), _estimated(context, open_cells()))
    results = _fill(smoke, tests)
    untried = [] if any(axes) else admit_releases(smoke, config)
    races = [] if any(axes) else race_releases(context, config)
    results += [result for each in races for result in each.results]
    results += _fill(context, states := open_cells())
    held = (f"{each.cell} did not run. {each.reason}" for each in (*untried, *states) if not each.can_run)
    undecided = (each.verdict for each in races if each.stopped)
    return Results(self.folders, results, [*held, *undecided]).write(flags.get("output"))


def _check(context: Context, targets: Names, models: Names, conditions: Names) -> None:
    if not (targets or declared_targets(context.workspace)):
        raise BadInput("No target is declared. Add one with `vulnbench targets`, or give --target.")
    for name in targets:
        find_target(context.workspace, name)
    for name in models:
        context.model(name)
    if not (
        read_releases(context.workspace).at("smoke") or declared_cells(context, targets, models, conditions)
    ):
        raise BadInput(
            "There is no cell to fill. Add a model with `vulnbench models add SPEC`, or check `enabled` in "
            "partitions/conditions.toml."
        )


def _estimated(context: Context, states: list[CellState]) -> OpenCells:
    return OpenCells(states, estimate(context, [each.cell for each in states if each.can_run]))


def _fill(context: Context, states: Sequence[CellState]) -> list[Result]:
    if not (cells := [each.cell for each in states if each.can_run]):
        return []
    from vulnbench_dagster.launcher import run_cells  # Dagster is slow to import

    return run_cells(context, cells)
