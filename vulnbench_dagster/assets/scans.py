"""One asset for each scanner that a condition starts from."""

import inspect
from collections.abc import Iterator
from typing import Any

import dagster as dg

from vulnbench_dagster.assets.keys import CORPUS, scan_key
from vulnbench_dagster.assets.metadata import as_failure, of_sample, rounded
from vulnbench_dagster.assets.outcomes import evaluated, has_green_partition, observe, scored
from vulnbench_dagster.assets.selection import cells_in_run, left_out
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.core.errors import CellFailed, NotApplicable
from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.endings import is_trial_scan
from vulnbench_dagster.engine.plan import cells_of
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
        output_required=False,
        description=inspect.getdoc(scanner),
    )
    def scanned(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> Iterator[dg.MaterializeResult[None]]:
        with as_failure():
            if left_out(context, launch, *_served(launch.context, context.partition_key, scanner)):
                return
            is_sample = False
            try:
                prepared = prepare_scan(launch.context, context.partition_key, scanner)
                is_sample = is_trial_scan(launch.context, prepared)
                result = scan(launch.context, prepared)
            except NotApplicable as reason:
                yield dg.MaterializeResult(metadata={"status": "not_applicable", "reason": str(reason)})
                return
            except CellFailed as error:
                _finish_cells(context, launch, scanner)
                if is_sample and has_green_partition(context):
                    context.log.warning(f"The scan of the sample failed. {error}")
                    return
                raise
            metadata: dict[str, Any] = {
                "findings": len(result.report.findings),
                "problems": len(result.report.problems),
                "seconds": rounded(result.seconds),
                "tool_versions": result.setup.tool_versions,
                "ruleset_hash": result.setup.ruleset_hash,
                "raw_output": result.raw_output,
            }
            if is_sample:
                context.log_event(
                    dg.AssetObservation(
                        context.asset_key, "A sample.", of_sample(metadata), context.partition_key
                    )
                )
                _finish_cells(context, launch, scanner)
                return
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(fingerprint(result.key, result.scanned_at)), metadata=metadata
        )

    return scanned


def _served(context: Context, target: str, scanner: Scanner[Any]) -> list[Cell]:
    users = [name for name, each in context.conditions.items() if each.shared_scanner is type(scanner)]
    return cells_of(context, [target], list(declared_models(context.workspace)), users)


def _finish_cells(context: dg.AssetExecutionContext, launch: Launch, scanner: Scanner[Any]) -> None:
    """Dagster skips the steps after one that materializes nothing, and their results are still wanted."""
    cells = [
        cell
        for cell in cells_in_run(context, launch)
        if launch.context.condition(cell.condition).shared_scanner is type(scanner)
    ]
    for cell in cells:
        evaluated(context, launch, cell)
    for results in [scored(context, launch, cell) for cell in cells]:
        observe(context, launch, results)
