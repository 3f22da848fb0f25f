"""A findings asset and a scorecard asset for each condition."""

import inspect
from collections.abc import Iterator
from typing import Any

import dagster as dg

from vulnbench_dagster.assets.failures import as_failure
from vulnbench_dagster.assets.keys import CORPUS, GROUND_TRUTH, findings_key, scan_key, scorecard_key
from vulnbench_dagster.assets.metadata import evaluation_metadata, result_metadata
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.fingerprint import code_version, fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.partitions import TARGET_BY_MODEL, TARGETS, cell_of
from vulnbench_dagster.pipeline.detect import detect
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.plan import check_cell
from vulnbench_dagster.pipeline.score import judge_of, score_cell
from vulnbench_dagster.resources.pools import provider_slot

COVERAGE = "coverage"


def definitions(workspace: Workspace) -> dg.Definitions:
    makers = (_findings_asset, _scorecard_asset)
    return dg.Definitions(assets=[make(each) for each in conditions(workspace).values() for make in makers])


def _findings_asset(condition: Condition[Any]) -> dg.AssetsDefinition:
    key = findings_key(condition.id)

    @dg.asset(
        key=key,
        deps=[scan_key(condition.scanner.name) if condition.scanner else CORPUS],
        partitions_def=TARGET_BY_MODEL if condition.uses_model else TARGETS,
        group_name="findings",
        code_version=condition.version,
        description=f"{condition.title}. {inspect.getdoc(condition)}",
        check_specs=[dg.AssetCheckSpec(COVERAGE, asset=key, description="Every unit of work ended ok.")],
    )
    def findings(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> Iterator[dg.MaterializeResult[None]]:
        with as_failure():
            cell = cell_of(context.partition_key, condition.id)
            if not launch.is_planned:
                check_cell(launch, cell)
            with provider_slot(context, launch, cell.model):
                evaluations = detect(launch, cell)
            if failed := [each for each in evaluations if each.status == "failed"]:
                # Dagster will skip that step, and the failure belongs on the leaderboard.
                score_cell(launch, cell)
                raise CellFailed(failed[0].error)
        incomplete = [each for each in evaluations if each.status == "incomplete"]
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(fingerprint([each.evaluation_id for each in evaluations])),
            metadata=evaluation_metadata((incomplete or evaluations)[0]),
            check_results=[
                dg.AssetCheckResult(
                    passed=not incomplete,
                    check_name=COVERAGE,
                    description=incomplete[0].error if incomplete else None,
                )
            ],
        )

    return findings


def _scorecard_asset(condition: Condition[Any]) -> dg.AssetsDefinition:
    @dg.asset(
        key=scorecard_key(condition.id),
        deps=[findings_key(condition.id), GROUND_TRUTH],
        partitions_def=TARGET_BY_MODEL if condition.uses_model else TARGETS,
        group_name="scorecards",
        code_version=code_version("scoring/**/*"),
        description=f"How the findings of {condition.id} ({condition.title}) compare with the labels.",
    )
    def scorecard(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> dg.MaterializeResult[None]:
        with as_failure():
            cell = cell_of(context.partition_key, condition.id)
            with provider_slot(context, launch, judge_of(launch, cell.target)):
                results = score_cell(launch, cell)
            if failed := [each for each in results if each.scorecard.status == "failed"]:
                raise CellFailed(failed[0].scorecard.error)
        return dg.MaterializeResult(
            data_version=dg.DataVersion(fingerprint([each.scorecard.scorecard_id for each in results])),
            metadata=result_metadata(results[0]),
        )

    return scorecard
