"""One asset for each scanner that a condition starts from."""

import inspect
from typing import Any

import dagster as dg

from vulnbench_dagster.assets.keys import CORPUS, findings_key, scan_key
from vulnbench_dagster.assets.metadata import as_failure
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.core.errors import CellFailed, NotApplicable
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.cells import evaluate_cell, score_cell
from vulnbench_dagster.engine.prepare import prepare_scan
from vulnbench_dagster.engine.scan import scan
from vulnbench_dagster.engine.versions import scanner_version
from vulnbench_dagster.partitions import TARGETS
from vulnbench_dagster.resources.launch import Launch
from vulnbench_dagster.scanners.base import Scanner


def definitions(workspace: Workspace) -> dg.Definitions:
    scanners = dict.fromkeys(each.scanner for each in conditions(workspace).values())
    return dg.Definitions(assets=[_scan_asset(workspace, scanner()) for scanner in scanners if scanner])


def _scan_asset(workspace: Workspace, scanner: Scanner[Any]) -> dg.AssetsDefinition:
    @dg.asset(
        key=scan_key(scanner.name),
        deps=[CORPUS],
        partitions_def=TARGETS,
        group_name="scans",
        code_version=scanner_version(workspace, type(scanner)),
        description=inspect.getdoc(scanner),
    )
    def scanned(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> dg.MaterializeResult[None]:
        with as_failure():
            try:
                result = scan(launch.context, prepare_scan(launch.context, context.partition_key, scanner))
            except NotApplicable as reason:
                return dg.MaterializeResult(metadata={"status": "not_applicable", "reason": str(reason)})
            except CellFailed:
                _fail_cells(context, launch, scanner)
                raise
        return dg.MaterializeResult(
            data_version=dg.DataVersion(fingerprint(result.key, result.scanned_at)),
            metadata={
                "findings": len(result.report.findings),
                "problems": len(result.report.problems),
                "seconds": result.seconds,
                "tool_versions": result.setup.tool_versions,
                "ruleset_hash": result.setup.ruleset_hash,
                "raw_output": result.raw_output,
            },
        )

    return scanned


def _fail_cells(context: dg.AssetExecutionContext, launch: Launch, scanner: Scanner[Any]) -> None:
    """Dagster skips the steps after a failed one, and the failure belongs on the leaderboard."""
    selected = context.job_def.asset_layer.selected_asset_keys
    for condition in launch.context.conditions.values():
        is_skipped = condition.shared_scanner is type(scanner) and findings_key(condition.id) in selected
        if is_skipped and not condition.uses_model:
            evaluate_cell(launch.context, cell := Cell(context.partition_key, None, condition.id))
            launch.give_back(score_cell(launch.context, cell))
