"""One asset for each scanner that a condition starts from."""

import inspect
from typing import Any

import dagster as dg

from vulnbench_dagster.assets.failures import as_failure
from vulnbench_dagster.assets.keys import CORPUS, scan_key
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.core.errors import NotApplicable
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.partitions import TARGETS
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.scan import scan, scanner_version
from vulnbench_dagster.scanners.base import Scanner


def definitions(workspace: Workspace) -> dg.Definitions:
    scanners = dict.fromkeys(each.scanner for each in conditions(workspace).values())
    return dg.Definitions(assets=[_scan_asset(scanner()) for scanner in scanners if scanner])


def _scan_asset(scanner: Scanner[Any]) -> dg.AssetsDefinition:
    @dg.asset(
        key=scan_key(scanner.name),
        deps=[CORPUS],
        partitions_def=TARGETS,
        group_name="scans",
        code_version=scanner_version(scanner),
        description=inspect.getdoc(scanner),
    )
    def scanned(
        context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
    ) -> dg.MaterializeResult[None]:
        with as_failure():
            try:
                result = scan(launch, context.partition_key, scanner)
            except NotApplicable as reason:
                return dg.MaterializeResult(metadata={"status": "not_applicable", "reason": str(reason)})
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
