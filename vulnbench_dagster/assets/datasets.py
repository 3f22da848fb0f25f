"""Data sets, built by hand or on a schedule: published audits, and pairs from advisories."""

from collections.abc import Iterator, Sequence
from inspect import getdoc

import dagster as dg

from vulnbench_dagster.assets.keys import DATASET
from vulnbench_dagster.assets.metadata import as_failure
from vulnbench_dagster.assets.selection import left_out
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.datasets.steps.base import Step
from vulnbench_dagster.datasets.steps.checking_out import CheckingOut
from vulnbench_dagster.datasets.steps.curating import Curating
from vulnbench_dagster.datasets.steps.pairing import Pairing
from vulnbench_dagster.datasets.steps.scraping import Scraping
from vulnbench_dagster.resources.launch import Launch, config_schema

WHOLE = "nothing_failed"


def definitions(workspace: Workspace) -> dg.Definitions:
    assets = [_asset(Scraping), _asset(Curating, [Scraping]), _asset(CheckingOut, [Curating])]
    job = dg.define_asset_job(
        "audit_dataset", assets, description="Scrape, curate and check out, as resources/datasets.toml says."
    )
    monthly = dg.ScheduleDefinition(
        name="monthly_audit_dataset",
        job=job,
        cron_schedule="0 3 1 * *",
        execution_timezone="UTC",
        description="A new data set on the first of each month. It is off until you start it.",
    )
    pairs = _asset(Pairing)
    pairing = dg.define_asset_job(
        "advisory_pairs",
        [pairs],
        description="Bring each set under [pairs] in resources/datasets.toml up to date.",
    )
    weekly = dg.ScheduleDefinition(
        name="weekly_advisory_pairs",
        job=pairing,
        cron_schedule="0 4 * * 1",
        execution_timezone="UTC",
        description="Adds the pairs of new advisories each Monday. It is off until you start it.",
    )
    return dg.Definitions(assets=[*assets, pairs], jobs=[job, pairing], schedules=[monthly, weekly])


def dataset_key(step: type[Step]) -> dg.AssetKey:
    return dg.AssetKey([DATASET, step.makes])


def _asset(kind: type[Step], after: Sequence[type[Step]] = ()) -> dg.AssetsDefinition:
    key = dataset_key(kind)

    @dg.asset(
        key=key,
        deps=[dataset_key(each) for each in after],
        group_name="datasets",
        description=getdoc(kind),
        output_required=False,
        config_schema=config_schema(kind),
        check_specs=[dg.AssetCheckSpec(WHOLE, asset=key, description="Every page or repository was read.")],
    )
    def data_set(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        if reason := left_out(context, launch):
            yield dg.AssetCheckResult(passed=True, description=reason)
            return
        with as_failure():
            step = kind.of(context.op_execution_context.op_config)
            step.check(launch.context.workspace)
            summary = step.run(launch.context.workspace, launch.context.progress)
        launch.give_back([summary])
        rows = [dg.TableRecord(dict(zip(summary.columns, row, strict=True))) for row in summary.rows]
        columns = dg.TableSchema([dg.TableColumn(name) for name in summary.columns])
        check = dg.AssetCheckResult(
            passed=not summary.problems, check_name=WHOLE, metadata={"problems": summary.problems}
        )
        yield dg.MaterializeResult(
            metadata={"result": summary.headline, "projects": dg.MetadataValue.table(rows, columns)},
            check_results=[check],
        )

    return data_set
