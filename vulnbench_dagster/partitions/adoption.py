"""Keeps Dagster's partitions and the files in `partitions/` in step."""

import dagster as dg

from vulnbench_dagster.automation.models import add_model
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import bundled_targets, declarations, declared_targets, find_target
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.declarations.editing import editing
from vulnbench_dagster.partitions import added_in_ui, register


def synchronize(instance: dg.DagsterInstance, workspace: Workspace) -> list[str]:
    """Declares what was added in the UI, and registers what is declared. Returns what it had to refuse."""
    refused = []
    with workspace.lock("dagster"):
        for axis, declare in (("target", _add_target), ("model", add_model)):
            for key in added_in_ui(instance, axis):
                try:
                    declare(workspace, key)
                except BadInput as error:
                    refused.append(f"The {axis} partition {key!r} is not run. {error}")
        register(instance, declared_targets(workspace), declared_models(workspace))
    return refused


def _add_target(workspace: Workspace, name: str) -> None:
    target = find_target(workspace, name)
    own = target.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)
    with editing(workspace, declarations(workspace)) as document:
        document.setdefault(name, {} if name in bundled_targets() else own)
