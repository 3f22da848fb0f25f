"""A findings asset and a scorecard asset for each condition."""

import inspect
from collections.abc import Iterator
from typing import Any

import dagster as dg

from vulnbench_dagster.assets.keys import CORPUS, GROUND_TRUTH, findings_key, scan_key, scorecard_key
from vulnbench_dagster.assets.metadata import as_failure, evaluation_metadata, result_metadata
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.cells import evaluate_cell, score_cell
from vulnbench_dagster.engine.plan import check_cell
from vulnbench_dagster.engine.versions import condition_version, scoring_version
from vulnbench_dagster.partitions import TARGET_BY_MODEL, TARGETS, cell_of
from vulnbench_dagster.resources.launch import Launch
from vulnbench_dagster.resources.pools import provider_slot
from vulnbench_dagster.scoring.families import families

COVERAGE = "coverage"


def definitions(workspace: Workspace) -> dg.Definitions:
    known, scoring = conditions(workspace).values(), scoring_version(*families(workspace).values())
    findings = [_findings_asset(each, condition_version(workspace, each)) for each in known]
    return dg.Definitions(assets=[*findings, *(_scorecard_asset(each, scoring) for each in known)])


def _findings_asset(condition: Condition[Any], version: str) -> dg.AssetsDefinition:
    key = findings_key(condition.id)

    @dg.asset(
        key=key,
        deps=[scan_key(condition.shared_scanner.name) if condition.shared_scanner else CORPUS],
        partitions_def=TARGET_BY_MODEL if condition.uses_model else TARGETS,
        group_name="findings",
        code_version=version,
        description=f"{condition.title}. {inspect.getdoc(condition)}",
        check_specs=[dg.AssetCheckSpec(COVERAGE, asset=key, description="Every unit of work ended ok.")],
    )
    def findings(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> Iterator[dg.MaterializeResult[None]]:
        with as_failure():
            cell = cell_of(context.partition_key, condition.id)
            check_cell(launch.context, cell)
            with provider_slot(context, launch, cell.model):
                evaluations = evaluate_cell(launch.context, cell)
            launch.give_back(evaluations)
            if failed := [each for each in evaluations if each.status == "failed"]:
                # Dagster will skip that step, and the failure belongs on the leaderboard.
                launch.give_back(score_cell(launch.context, cell))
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


def _scorecard_asset(condition: Condition[Any], version: str) -> dg.AssetsDefinition:
    @dg.asset(
        key=scorecard_key(condition.id),
        deps=[findings_key(condition.id), GROUND_TRUTH],
        partitions_def=TARGET_BY_MODEL if condition.uses_model else TARGETS,
        group_name="scorecards",
        code_version=version,
        description=f"How the findings of {condition.id} ({condition.title}) compare with the labels.",
    )
    def scorecard(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> dg.MaterializeResult[None]:
        with as_failure():
            cell = cell_of(context.partition_key, condition.id)
            with provider_slot(context, launch, launch.context.judge_of(cell.target)):
                launch.give_back(results := score_cell(launch.context, cell))
            if failed := [each for each in results if each.scorecard.status == "failed"]:
                raise CellFailed(failed[0].scorecard.error)
        return dg.MaterializeResult(
            data_version=dg.DataVersion(fingerprint([each.scorecard.scorecard_id for each in results])),
            metadata=result_metadata(results[0]),
        )

    return scorecard
