"""The schedule that looks for new models, and the asset that records them for the sensor."""

import dagster as dg

from vulnbench_dagster.assets.metadata import as_failure
from vulnbench_dagster.automation.config import read_automation
from vulnbench_dagster.automation.discovery import discover, record
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.secrets import Keys


def definitions(workspace: Workspace) -> dg.Definitions:
    @dg.asset(
        group_name="automation",
        description="What the providers list. A release that fits a pattern in resources/automation.toml "
        "gets a smoke test from the sensor, and then the whole matrix.",
    )
    def model_releases(keys: dg.ResourceParam[Keys]) -> dg.MaterializeResult[None]:
        with as_failure():
            record(workspace, found := discover(workspace, read_automation(workspace), keys))
        return dg.MaterializeResult(
            metadata={"releases": list(found.releases), "notes": found.notes, "failures": found.failures}
        )

    job = dg.define_asset_job("discover_models", [model_releases])

    def new_models(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Asks the providers for their models, and launches a run only when a list has changed."""
        config = read_automation(workspace)
        found = discover(workspace, config, Keys())
        for failure in found.failures:
            context.log.warning(failure)
        usual = "No list has changed." if config.patterns else "resources/automation.toml has no patterns."
        return dg.RunRequest() if found.is_news else dg.SkipReason(" ".join(found.failures) or usual)

    cron = read_automation(workspace).cron
    try:
        schedule = dg.schedule(
            cron,
            job=job,
            description=new_models.__doc__,
            execution_timezone="UTC",
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )(new_models)
    except dg.DagsterInvalidDefinitionError:
        raise BadInput(f"resources/automation.toml: cron = {cron!r} is no cron expression.") from None
    return dg.Definitions(assets=[model_releases], jobs=[job], schedules=[schedule])
