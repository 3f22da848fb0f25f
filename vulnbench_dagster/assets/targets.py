"""The assets of a target: its source and its labels."""

from collections import Counter
from collections.abc import Iterator

import dagster as dg

from vulnbench_dagster.assets.failures import as_failure
from vulnbench_dagster.assets.keys import CORPUS, GROUND_TRUTH
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.fingerprint import code_version
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.partitions import TARGETS
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.store.saving import save_labels

LABELS_FIT = "labels_fit_source"


def definitions(workspace: Workspace) -> dg.Definitions:
    return dg.Definitions(assets=[corpus, ground_truth])


@dg.asset(
    key=CORPUS,
    partitions_def=TARGETS,
    group_name="targets",
    code_version=code_version("corpora/*.py"),
    description="The source files that detectors examine. Its data version is their hash.",
)
def corpus(context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]) -> dg.MaterializeResult[None]:
    with as_failure():
        loaded = launch.corpus(context.partition_key)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(loaded.hash_of(loaded.files) or "no source"),
        metadata={
            "files": len(loaded.files),
            "languages": dict(Counter(language_of(path) or "other" for path in loaded.files)),
            "folder": str(loaded.root or "none"),
        },
    )


@dg.asset(
    key=GROUND_TRUTH,
    partitions_def=TARGETS,
    group_name="targets",
    code_version=code_version("corpora/formats/*"),
    description="The target's labels. Only scoring reads them; no detector does.",
    check_specs=[
        dg.AssetCheckSpec(LABELS_FIT, asset=GROUND_TRUTH, description="The labels are those of this source.")
    ],
)
def ground_truth(
    context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    try:
        loaded = launch.corpus(context.partition_key)
    except BadInput as error:
        yield dg.AssetCheckResult(passed=False, check_name=LABELS_FIT, description=str(error))
        raise dg.Failure(str(error), allow_retries=False) from None
    truth = loaded.truth
    save_labels(launch.workspace, context.partition_key, truth)
    real = sum(label.vulnerable for label in truth.labels)
    yield dg.MaterializeResult(
        data_version=dg.DataVersion(truth.hash),
        metadata={
            "format": truth.kind,
            "vulnerable": real,
            "safe": len(truth.labels) - real,
            "model_labelled": truth.model_labelled,
            "partial": truth.partial,
        },
        check_results=[
            dg.AssetCheckResult(
                passed=not loaded.is_subset,
                check_name=LABELS_FIT,
                severity=dg.AssetCheckSeverity.WARN,
                metadata={"labels": len(truth.labels), "labels_in_a_file": len(loaded.placed)},
            )
        ],
    )
