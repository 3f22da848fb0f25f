"""The Dagster code location: wiring only."""

from functools import partial

import dagster as dg

from vulnbench_dagster.assets.refreshing import REFRESHING, refresh_steps
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.plugins import modules
from vulnbench_dagster.resources.launch import Launch, resources


def build(workspace: Workspace, launch: Launch | None = None) -> dg.Definitions:
    parts = [
        each.definitions(workspace)
        for each in modules("vulnbench_dagster.assets")
        if hasattr(each, "definitions")
    ]
    # Model calls are concurrent inside a step; a process for each step would cost seconds and add nothing.
    given = resources(workspace, launch, partial(_refresh, workspace))
    shell = dg.Definitions(resources=given, executor=dg.in_process_executor)
    return dg.Definitions.merge(shell, *parts)


def _refresh(workspace: Workspace, instance: dg.DagsterInstance, ended: dg.DagsterRun) -> None:
    """A run of its own, since the run that has ended cannot take on more assets."""
    assets, ops = refresh_steps(workspace)
    if ended.asset_selection and set(assets).issuperset(ended.asset_selection):
        return
    job = build(workspace, Launch(Context(workspace))).resolve_implicit_global_asset_job_def()
    with workspace.lock(REFRESHING):
        job.execute_in_process(
            run_config={"ops": ops, "loggers": {"console": {"config": {"log_level": "ERROR"}}}},
            instance=instance,
            asset_selection=assets,
            tags={"vulnbench/follows": ended.run_id},
            raise_on_error=False,
        )


@dg.definitions
def defs() -> dg.Definitions:
    return build(Workspace.current())
