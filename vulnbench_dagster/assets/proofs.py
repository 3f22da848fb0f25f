"""The executable proofs behind a target's labels."""

from collections import Counter
from collections.abc import Iterator

import dagster as dg

from vulnbench_dagster.assets.keys import GROUND_TRUTH, PROOFS
from vulnbench_dagster.assets.metadata import as_failure
from vulnbench_dagster.assets.selection import left_out
from vulnbench_dagster.core.errors import NotApplicable
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.proving import prove
from vulnbench_dagster.engine.code_hash import code_hash
from vulnbench_dagster.engine.verify import verify
from vulnbench_dagster.partitions import TARGETS
from vulnbench_dagster.resources.launch import Launch

PROOFS_HOLD = "proofs_hold"


def definitions(workspace: Workspace) -> dg.Definitions:
    return dg.Definitions(assets=[proofs])


@dg.asset(
    key=PROOFS,
    deps=[GROUND_TRUTH],
    partitions_def=TARGETS,
    group_name="targets",
    code_version=code_hash(prove),
    description="How each label's Foundry proof ended. `vulnbench verify` materializes it.",
    output_required=False,
    check_specs=[
        dg.AssetCheckSpec(
            PROOFS_HOLD, asset=PROOFS, description="No proof fails. It warns when none could be run."
        )
    ],
)
def proofs(
    context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    if why := left_out(context, launch):
        yield dg.AssetCheckResult(passed=True, description=why)
        return
    with as_failure():
        try:
            results = verify(launch.context, context.partition_key)
        except NotApplicable as reason:
            yield dg.MaterializeResult(
                metadata={"status": "not_applicable", "reason": str(reason)},
                check_results=[dg.AssetCheckResult(passed=True, description=str(reason))],
            )
            return
    launch.give_back(results)
    counts = Counter(proof.status for proof in results)
    rows = [
        dg.TableRecord({"label": proof.label_id, "status": proof.status, "reason": proof.reason})
        for proof in results
    ]
    table = dg.MetadataValue.table(rows, dg.TableSchema(list(map(dg.TableColumn, rows[0].data))))
    metadata = {"proven": counts["proven"], "failed": counts["failed"], "not_run": counts["not run"]}
    yield dg.MaterializeResult(
        data_version=dg.DataVersion(fingerprint([(proof.claim_hash, proof.status) for proof in results])),
        metadata={**metadata, "labels": table},
        check_results=[
            dg.AssetCheckResult(
                passed=bool(counts["proven"]) and not counts["failed"],
                severity=dg.AssetCheckSeverity.ERROR if counts["failed"] else dg.AssetCheckSeverity.WARN,
                metadata=metadata,
            )
        ],
    )
