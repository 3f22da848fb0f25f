"""Keeps Dagster's partitions and the files in `partitions/` in step."""

import dagster as dg

from vulnbench_dagster.automation.models import add_model, model_rows, remove_model
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.declaring import undeclare
from vulnbench_dagster.corpora.targets import bundled_targets, declarations, declared_targets, find_target
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.declarations.editing import editing
from vulnbench_dagster.partitions import added_in_ui, deleted_in_ui, register, release


def synchronize(instance: dg.DagsterInstance, workspace: Workspace) -> list[str]:
    """Declares what was added in the UI, undeclares what was deleted there, and registers what is declared.

    Returns what it had to refuse.
    """
    refused = []
    with workspace.lock("dagster"):
        for key in deleted_in_ui(instance, "target"):
            if key in declared_targets(workspace):
                undeclare(workspace, key)
            release(instance, "target", key)
        for key in deleted_in_ui(instance, "model"):
            if key in [row.name for row in model_rows(workspace)]:
                remove_model(workspace, key)
            release(instance, "model", key)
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
