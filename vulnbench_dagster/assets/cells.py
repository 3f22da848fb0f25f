"""A findings asset and a scorecard asset for each condition."""

import inspect
from collections.abc import Iterator
from typing import Any

import dagster as dg

from vulnbench_dagster.assets.keys import CORPUS, GROUND_TRUTH, findings_key, scan_key, scorecard_key
from vulnbench_dagster.assets.metadata import as_failure, evaluation_metadata, report_link, result_metadata
from vulnbench_dagster.assets.outcomes import evaluated, is_final, observe, scored
from vulnbench_dagster.assets.selection import left_out
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.endings import is_trial, why_stopped
from vulnbench_dagster.engine.versions import condition_version, scoring_version
from vulnbench_dagster.partitions import TARGET_BY_MODEL, TARGETS, cell_of
from vulnbench_dagster.resources.launch import Launch
from vulnbench_dagster.scoring.families import families

COVERAGE = "coverage"


def definitions(workspace: Workspace) -> dg.Definitions:
    known, scoring = conditions(workspace).values(), scoring_version(*families(workspace).values())
    findings = [_findings_asset(each, condition_version(workspace, each)) for each in known]
    return dg.Definitions(assets=[*findings, *(_scorecard_asset(workspace, each, scoring) for each in known)])


def _findings_asset(condition: Condition[Any], version: str) -> dg.AssetsDefinition:
    key = findings_key(condition.id)

    @dg.asset(
        key=key,
        deps=[scan_key(condition.shared_scanner.name) if condition.shared_scanner else CORPUS],
        partitions_def=TARGET_BY_MODEL if condition.uses_model else TARGETS,
        group_name="findings",
        code_version=version,
        output_required=False,
        description=f"{condition.title}. {inspect.getdoc(condition)}",
        check_specs=[dg.AssetCheckSpec(COVERAGE, asset=key, description="Every unit of work ended ok.")],
    )
    def findings(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        with as_failure():
            cell = cell_of(context.partition_key, condition.id)
            if reason := left_out(context, launch, cell):
                yield dg.AssetCheckResult(passed=True, description=reason)
                return
            evaluations = evaluated(context, launch, cell)
            shown = next((each for each in evaluations if each.error), evaluations[0])
            is_whole = shown.status not in ("failed", "incomplete")
            check = dg.AssetCheckResult(passed=is_whole, description=None if is_whole else shown.error)
            if any(
                is_trial(launch.context, each) or why_stopped(launch.context, each) for each in evaluations
            ):
                yield check
                # Dagster will skip the scorecard's step, and these results belong on the leaderboard.
                observe(context, launch, scored(context, launch, cell))
                return
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(fingerprint([each.evaluation_id for each in evaluations])),
            metadata=evaluation_metadata(shown),
            check_results=[check],
        )

    return findings


def _scorecard_asset(workspace: Workspace, condition: Condition[Any], version: str) -> dg.AssetsDefinition:
    @dg.asset(
        key=scorecard_key(condition.id),
        deps=[findings_key(condition.id), GROUND_TRUTH],
        partitions_def=TARGET_BY_MODEL if condition.uses_model else TARGETS,
        group_name="scorecards",
        metadata=report_link(workspace),
        code_version=version,
        output_required=False,
        description=f"How the findings of {condition.id} ({condition.title}) compare with the labels.",
    )
    def scorecard(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> Iterator[dg.MaterializeResult[None]]:
        with as_failure():
            cell = cell_of(context.partition_key, condition.id)
            if left_out(context, launch, cell):
                return
            if not is_final(launch, results := scored(context, launch, cell)):
                observe(context, launch, results)
                return
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(fingerprint([each.scorecard.scorecard_id for each in results])),
            metadata=result_metadata(results[0]),
        )

    return scorecard
