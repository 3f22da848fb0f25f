"""The assets of a target: its source and its labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

import dagster as dg

from vulnbench_dagster.analysis.blinding.leftovers import Leftover
from vulnbench_dagster.assets.keys import CORPUS, GROUND_TRUTH
from vulnbench_dagster.assets.metadata import as_failure
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.labels import label_formats
from vulnbench_dagster.engine.code_hash import code_hash
from vulnbench_dagster.engine.hints import hints_left
from vulnbench_dagster.partitions import TARGETS
from vulnbench_dagster.resources.launch import Launch
from vulnbench_dagster.store.saving import save_labels

LABELS_FIT = "labels_fit_source"
NO_HINTS = "no_hints_left"
_HINTS_SHOWN = 100


def definitions(workspace: Workspace) -> dg.Definitions:
    return dg.Definitions(assets=[corpus, ground_truth])


@dg.asset(
    key=CORPUS,
    partitions_def=TARGETS,
    group_name="targets",
    code_version=code_hash(load_corpus),
    description="The source files that detectors examine. Its data version is their hash.",
    check_specs=[
        dg.AssetCheckSpec(
            NO_HINTS, asset=CORPUS, description="Blinding leaves no comment, case id, category or bug's name."
        )
    ],
)
def corpus(
    context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
) -> Iterator[dg.MaterializeResult[None]]:
    with as_failure():
        loaded = launch.context.corpus(context.partition_key)
        hints = hints_left(launch.context, context.partition_key)
    yield dg.MaterializeResult(
        check_results=[_hints_check(hints)],
        data_version=dg.DataVersion(loaded.hash_of(loaded.files) or "no source"),
        metadata={
            "files": len(loaded.files),
            "languages": dict(Counter(language_of(path) or "other" for path in loaded.files)),
            "folder": str(loaded.root or "none"),
        },
    )


def _hints_check(hints: list[Leftover] | None) -> dg.AssetCheckResult:
    if hints is None:
        return dg.AssetCheckResult(passed=True, check_name=NO_HINTS, description="No source is blinded.")
    return dg.AssetCheckResult(
        passed=not hints,
        check_name=NO_HINTS,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"hints": len(hints), "first": [asdict(hint) for hint in hints[:_HINTS_SHOWN]]},
    )


@dg.asset(
    key=GROUND_TRUTH,
    partitions_def=TARGETS,
    group_name="targets",
    code_version=code_hash(*label_formats().values()),
    description="The target's labels. Only scoring reads them; no detector does.",
    check_specs=[
        dg.AssetCheckSpec(LABELS_FIT, asset=GROUND_TRUTH, description="The labels are those of this source.")
    ],
)
def ground_truth(
    context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    try:
        loaded = launch.context.corpus(context.partition_key)
    except BadInput as error:
        yield dg.AssetCheckResult(passed=False, check_name=LABELS_FIT, description=str(error))
        raise dg.Failure(str(error), allow_retries=False) from None
    truth = loaded.truth
    save_labels(launch.context.workspace, context.partition_key, truth)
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
