"""The sensor that launches the cells which the declared matrix lacks."""

import time
from collections.abc import Mapping
from typing import Any

import dagster as dg
from pydantic import BaseModel

from vulnbench_dagster.assets.cancelled import Cancelled
from vulnbench_dagster.assets.dispatch import Dispatch, running_partitions
from vulnbench_dagster.assets.jobs import model_assets, target_assets
from vulnbench_dagster.assets.keys import FILL_MODEL, FILL_TARGET
from vulnbench_dagster.automation.attempts import Attempts
from vulnbench_dagster.automation.config import read_automation
from vulnbench_dagster.automation.due import due_work
from vulnbench_dagster.automation.matrix import workspace_stamp
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.partitions.adoption import synchronize
from vulnbench_dagster.resources.liveness import fail_killed_runs

SENSOR = "fill_matrix"
_NOTES_SHOWN = 20


class _Cursor(BaseModel):
    attempts: dict[str, Attempts] = {}
    prepared: set[str] = set()
    idle_at: str | None = None
    """The state of the workspace in which there was nothing to do."""
    reason: str = ""


def definitions(workspace: Workspace) -> dg.Definitions:
    known = conditions(workspace)
    description = f"Launched by the sensor {SENSOR}, with the assets of the cells that are missing."
    jobs = [
        dg.define_asset_job(name, select(list(known.values())), description=description)
        for name, select in ((FILL_TARGET, target_assets), (FILL_MODEL, model_assets))
    ]

    @dg.sensor(
        name=SENSOR,
        jobs=jobs,
        minimum_interval_seconds=read_automation(workspace).sensor_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Launches the cells of the declared targets, models and conditions that have no result.",
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        return _tick(context, workspace, known)

    return dg.Definitions(jobs=jobs, sensors=[sensor])


def _tick(
    context: dg.SensorEvaluationContext, workspace: Workspace, loaded: Mapping[str, Condition[Any]]
) -> dg.SensorResult:
    instance, cursor = context.instance, _Cursor.model_validate_json(context.cursor or "{}")
    fail_killed_runs(instance, workspace)
    refused = synchronize(instance, workspace)
    if (stamp := workspace_stamp(workspace)) == cursor.idle_at:
        return dg.SensorResult(skip_reason=" ".join([*refused, cursor.reason]))
    config, now = read_automation(workspace), time.time()
    # Runs are listed before results are read, so one that ends in between is not launched again.
    running = running_partitions(instance)
    held = Cancelled(instance, loaded).why_held
    due = due_work(Context(workspace, config.settings), config, cursor.attempts, running, now, held)
    requests = Dispatch(workspace, instance, loaded, running, cursor.prepared).requests(due, now)
    for note in due.notes[:_NOTES_SHOWN]:
        context.log.info(note)
    usual = "Runs are under way or wait for a retry." if due.is_waiting else "No cell is missing."
    reason = " ".join(due.notes[:_NOTES_SHOWN]) or usual
    cursor.attempts, cursor.reason = due.attempts, reason
    cursor.idle_at = None if due.is_waiting else stamp
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else " ".join([*refused, reason]),
        cursor=cursor.model_dump_json(),
    )
