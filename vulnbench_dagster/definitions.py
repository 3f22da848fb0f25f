"""The Dagster code location: wiring only."""

import dagster as dg

from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plugins import modules
from vulnbench_dagster.resources.launch import Launch, resources


def build(workspace: Workspace, launch: Launch | None = None) -> dg.Definitions:
    parts = [
        each.definitions(workspace)
        for each in modules("vulnbench_dagster.assets")
        if hasattr(each, "definitions")
    ]
    # Model calls are concurrent inside a step; a process for each step would cost seconds and add nothing.
    shell = dg.Definitions(resources=resources(workspace, launch), executor=dg.in_process_executor)
    return dg.Definitions.merge(shell, *parts)


@dg.definitions
def defs() -> dg.Definitions:
    return build(Workspace.current())
