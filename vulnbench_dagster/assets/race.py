"""The asset and the job `race`, and the sensor that races each release against the present best."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Any

import dagster as dg
from pydantic import Field

from vulnbench_dagster.assets.forecast import say_expected_cost
from vulnbench_dagster.assets.metadata import as_failure
from vulnbench_dagster.automation.attempts import Attempts
from vulnbench_dagster.automation.config import Automation, read_automation
from vulnbench_dagster.automation.placing import admit, place, race_of
from vulnbench_dagster.automation.releases import read_releases
from vulnbench_dagster.automation.spending import why_held
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.race import Race
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.plan import plan
from vulnbench_dagster.engine.race.rules import course_for
from vulnbench_dagster.engine.race.running import race
from vulnbench_dagster.llm.budget import today
from vulnbench_dagster.resources.launch import Launch, run_config
from vulnbench_dagster.resources.pools import provider_slot

RACE = dg.AssetKey("race")
_RELEASE = "vulnbench/release"


class RaceConfig(dg.Config):
    targets: list[str] = Field([], description="Scores on several are pooled.")
    models: list[str] = Field([], description="Names or specs.")
    conditions: list[str] = Field([], description="Each runs with each model.")
    release: str | None = Field(None, description="In place of those: a release, against the present best.")


def race_config(cells: Sequence[Cell], release: str | None = None) -> dict[str, Any]:
    axes = {
        f"{axis}s": list(dict.fromkeys(filter(None, (getattr(cell, axis) for cell in cells))))
        for axis in ("target", "model", "condition")
    }
    return {"race": {"config": {"release": release} if release else axes}}


@dg.asset(
    key=RACE,
    group_name="automation",
    output_required=False,
    description="The best of the models and conditions that the run's configuration names. All run on a "
    "growing sample, and those that trail are dropped.",
)
def raced(
    context: dg.AssetExecutionContext, config: RaceConfig, launch: dg.ResourceParam[Launch]
) -> Iterator[dg.MaterializeResult[None]]:
    engine, workspace = launch.context, launch.context.workspace
    if not (config.release or config.targets or config.models or config.conditions):
        context.log.info("Nothing to race: name targets, models and conditions in the run's configuration.")
        return
    with as_failure():
        cells = (
            race_of(engine, read_automation(workspace), config.release)
            if config.release
            else plan(engine, config.targets, config.models, config.conditions)
        )
        course_for(engine, cells)
        context.log.info("The expected cost is for every file. A race ends most cells sooner.")
        say_expected_cost(context, launch, *cells)
        launch.give_back([ended := race(engine, cells, partial(provider_slot, context, launch))])
        for line in place(workspace, config.release, ended) if config.release else ():
            context.log.info(line)
    if ended.stopped:
        raise dg.Failure(ended.verdict, _metadata(ended), allow_retries=False)
    yield dg.MaterializeResult(metadata=_metadata(ended))


def _metadata(ended: Race) -> dict[str, Any]:
    rows = [dg.TableRecord(asdict(each)) for each in ended.placings]
    return {"verdict": ended.verdict, "saving": ended.saving, "placings": dg.MetadataValue.table(rows)}


def definitions(workspace: Workspace) -> dg.Definitions:
    job = dg.define_asset_job(
        "race_cells",
        [raced],
        config={"ops": race_config([])},
        description="Finds the best of many models and conditions for a part of their calls.",
    )

    @dg.sensor(
        job=job,
        minimum_interval_seconds=read_automation(workspace).sensor_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Races each release against the present best, if resources/automation.toml asks.",
    )
    def race_releases(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        config, requests, notes = read_automation(workspace), [], []
        engine = Context(workspace, config.settings)
        for spec in read_releases(workspace).at("race"):
            if not (cells := race_of(engine, config, spec)):
                admit(workspace, spec)
            elif hold := _waiting(context.instance, config, spec) or _unaffordable(engine, cells[1:]):
                notes.append(f"{spec}: {hold}")
            else:
                ops = {"ops": race_config(cells, spec)}
                requests.append(
                    dg.RunRequest(run_config=run_config(config.settings) | ops, tags={_RELEASE: spec})
                )
        reason = " ".join(notes) or "No release waits for a race."
        return dg.SensorResult(run_requests=requests, skip_reason=None if requests else reason)

    return dg.Definitions(assets=[raced], jobs=[job], sensors=[race_releases])


def _unaffordable(context: Context, cells: Sequence[Cell]) -> str | None:
    try:
        return next(filter(None, (why_held(context, cell) for cell in cells)), None)
    except BadInput as error:
        return str(error)


def _waiting(instance: dg.DagsterInstance, config: Automation, spec: str) -> str | None:
    """Attempts count by the day, as a budget may spread a race over several."""
    records = instance.get_run_records(dg.RunsFilter(tags={_RELEASE: spec}), limit=config.attempts)
    if not records:
        return None
    if not (last := records[0].dagster_run).is_finished:
        return "Its race is under way."
    if last.status == dg.DagsterRunStatus.CANCELED:
        return "Its race was cancelled. Launch that run again, or run `vulnbench backfill`."
    midnight = datetime.fromisoformat(f"{today()}T00:00+00:00")
    count = sum(each.create_timestamp >= midnight for each in records)
    due_at = Attempts(count=count, launched_at=records[0].create_timestamp.timestamp()).next_at(config)
    if due_at is None:
        return "Its race has no attempt left today."
    return "Its race waits for a retry." if due_at > time.time() else None
