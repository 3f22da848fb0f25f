"""The cells that a workspace declares."""

import time
from collections.abc import Sequence

from vulnbench_dagster.automation.releases import read_releases
from vulnbench_dagster.conditions import is_broken
from vulnbench_dagster.core.evaluation import Cell, CellState
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import declared_targets
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.plan import cells_of
from vulnbench_dagster.engine.status import states_of
from vulnbench_dagster.llm.budget import today
from vulnbench_dagster.plugins import folder_stamp
from vulnbench_dagster.store.cell_states import save_states


def declared_cells(
    context: Context, targets: Sequence[str] = (), models: Sequence[str] = (), conditions: Sequence[str] = ()
) -> list[Cell]:
    """A list that is given stands in for the declared one. New weights wait for their smoke test."""
    workspace = context.workspace
    untried = read_releases(workspace).at("smoke")
    targets, names = targets or list(declared_targets(workspace)), conditions or context.declared.enabled
    # A condition in a plug-in that does not load is blocked, and the others still run.
    broken = [name for name in names if not conditions and is_broken(workspace, context.conditions, name)]
    cells = cells_of(
        context,
        targets,
        models or [spec for spec in declared_models(workspace) if spec not in untried],
        [name for name in names if name not in broken],
    )
    cells += [Cell(target, None, name) for target in targets for name in broken]
    return [cell for cell in cells if cell.model or not models]


def workspace_stamp(workspace: Workspace) -> str:
    """Changes with what is declared or stored, and each quarter of an hour for all else, such as a mount."""
    watched = [*workspace.partitions.glob("*"), *workspace.resources.glob("*"), *workspace.state.glob("log")]
    changed = {str(path): path.lstat().st_mtime_ns for path in watched}
    return fingerprint(
        changed, folder_stamp(workspace), read_releases(workspace).model_dump(), today(), time.time() // 900
    )


def declared_states(context: Context) -> list[CellState]:
    """Looks at every declared cell, and notes what it saw for the SQL relation `cell_states`."""
    states = states_of(context, declared_cells(context))
    save_states(context.workspace, states)
    return states
