"""The cells that a workspace declares."""

import time
from collections.abc import Sequence

from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import declared_targets
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.llm.budget import today
from vulnbench_dagster.pipeline.automation.releases import read_releases
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.plan import cells_of


def declared_cells(
    launch: Launch, targets: Sequence[str] = (), models: Sequence[str] = (), conditions: Sequence[str] = ()
) -> list[Cell]:
    """A list that is given stands in for the declared one. New weights wait for their smoke test."""
    workspace = launch.workspace
    untried = read_releases(workspace).at("smoke")
    cells = cells_of(
        launch,
        targets or declared_targets(workspace),
        models or [spec for spec in declared_models(workspace) if spec not in untried],
        conditions or launch.declared.enabled,
    )
    return [cell for cell in cells if cell.model or not models]


def workspace_stamp(workspace: Workspace) -> str:
    """Changes with what is declared or stored, and each quarter of an hour for all else, such as a mount."""
    watched = [*workspace.partitions.glob("*"), *workspace.resources.glob("*"), *workspace.state.glob("log")]
    changed = {str(path): path.lstat().st_mtime_ns for path in watched}
    return fingerprint(changed, read_releases(workspace).model_dump(), today(), time.time() // 900)
