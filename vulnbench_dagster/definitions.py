"""The Dagster code location: wiring only."""

import dagster as dg

from vulnbench_dagster.core.registry import modules
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.resources.launch import launch_resource


def build(workspace: Workspace, launch: Launch | None = None) -> dg.Definitions:
    parts = [
        each.definitions(workspace)
        for each in modules("vulnbench_dagster.assets")
        if hasattr(each, "definitions")
    ]
    # Model calls are concurrent inside a step; a process for each step would cost seconds and add nothing.
    shell = dg.Definitions(
        resources={"launch": launch_resource(workspace, launch)}, executor=dg.in_process_executor
    )
    return dg.Definitions.merge(shell, *parts)


@dg.definitions
def defs() -> dg.Definitions:
    return build(Workspace.current())
