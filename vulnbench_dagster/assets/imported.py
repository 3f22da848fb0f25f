"""Reports that other tools wrote, and scorecards made again from stored findings."""

from collections.abc import Iterator, Sequence

import dagster as dg
from pydantic import Field

from vulnbench_dagster.assets.keys import GROUND_TRUTH, IMPORTED_FINDINGS, IMPORTED_SCORECARD, RESCORED
from vulnbench_dagster.assets.metadata import as_failure, evaluation_metadata, result_metadata, rounded
from vulnbench_dagster.assets.selection import left_out
from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.code_hash import code_hash
from vulnbench_dagster.engine.rescore import rescore
from vulnbench_dagster.engine.versions import scoring_version
from vulnbench_dagster.importers import importers
from vulnbench_dagster.imports.storing import score_submission, store_submission
from vulnbench_dagster.imports.submissions import submit_to_target
from vulnbench_dagster.partitions import TARGETS
from vulnbench_dagster.resources.launch import Launch
from vulnbench_dagster.scoring.families import families
from vulnbench_dagster.store.loading import current_evaluations, load_evaluation

_NOTHING = {"status": "not_applicable"}


def definitions(workspace: Workspace) -> dg.Definitions:
    return dg.Definitions(assets=[imported_findings, imported_scorecard, rescored])


class ReportConfig(dg.Config):
    report: str | None = Field(None, description="A report, or a folder of them, from the workspace.")
    tool: str | None = Field(None, description="Name of the tool; by default the one in the report.")


class RescoreConfig(dg.Config):
    evaluations: list[str] = Field([], description="Evaluation ids; by default the target's newest.")


@dg.asset(
    key=IMPORTED_FINDINGS,
    partitions_def=TARGETS,
    output_required=False,
    group_name="findings",
    code_version=code_hash(*importers().values()),
    description="Findings from another tool's report. `vulnbench score` materializes it.",
)
def imported_findings(
    context: dg.AssetExecutionContext, config: ReportConfig, launch: dg.ResourceParam[Launch]
) -> Iterator[dg.MaterializeResult[None]]:
    if left_out(context, launch):
        return
    target = context.partition_key
    with as_failure():
        submissions = [each for each in launch.submissions if each.target == target]
        if config.report and not submissions:
            place = launch.context.workspace.locate(config.report)
            submissions = submit_to_target(launch.context, target, place, config.tool)
        evaluations = [store_submission(launch.context, each) for each in submissions]
    if not evaluations:
        yield dg.MaterializeResult(metadata=_NOTHING | {"reason": "The run's configuration names no report."})
        return
    first = evaluations[0]
    yield dg.MaterializeResult(
        data_version=dg.DataVersion(fingerprint([each.evaluation_id for each in evaluations])),
        metadata=evaluation_metadata(first) | {"tool": first.condition, "reports": first.trace["reports"]},
    )


@dg.asset(
    key=IMPORTED_SCORECARD,
    deps=[IMPORTED_FINDINGS, GROUND_TRUTH],
    partitions_def=TARGETS,
    output_required=False,
    group_name="scorecards",
    code_version=scoring_version(*families().values()),
    description="How the findings of imported reports compare with the labels.",
)
def imported_scorecard(
    context: dg.AssetExecutionContext, launch: dg.ResourceParam[Launch]
) -> Iterator[dg.MaterializeResult[None]]:
    if left_out(context, launch):
        return
    target = context.partition_key
    with as_failure():
        if submissions := [each for each in launch.submissions if each.target == target]:
            yield _materialized(launch, [score_submission(launch.context, each) for each in submissions])
            return
        stored = [each for each in current_evaluations(launch.context.workspace) if each.is_imported]
        yield _materialized(
            launch, rescore(launch.context, [each for each in stored if each.target == target])
        )


@dg.asset(
    key=RESCORED,
    deps=[GROUND_TRUTH],
    partitions_def=TARGETS,
    output_required=False,
    group_name="scorecards",
    code_version=scoring_version(*families().values()),
    description="Stored findings against today's labels or another policy, with no detector run again.",
)
def rescored(
    context: dg.AssetExecutionContext, config: RescoreConfig, launch: dg.ResourceParam[Launch]
) -> Iterator[dg.MaterializeResult[None]]:
    if left_out(context, launch):
        return
    with as_failure():
        named = [load_evaluation(launch.context.workspace, each) for each in config.evaluations]
        stored = named or [each for each in current_evaluations(launch.context.workspace) if each.has_result]
        yield _materialized(
            launch, rescore(launch.context, [each for each in stored if each.target == context.partition_key])
        )


def _materialized(launch: Launch, results: Sequence[Result]) -> dg.MaterializeResult[None]:
    launch.give_back(results)
    if not results:
        return dg.MaterializeResult(metadata=_NOTHING | {"reason": "The target has no findings to score."})
    for each in results:
        # A report that lacks some files is done with. A judge that stopped has work left.
        if each.scorecard.status == "failed" or each.scorecard.error not in (None, each.evaluation.error):
            raise CellFailed(each.scorecard.error)
    scores = {
        f"{each.evaluation.cell}, repeat {each.evaluation.repeat}": each.scorecard.metrics[
            each.scorecard.headline
        ]
        for each in results
    }
    return dg.MaterializeResult(
        data_version=dg.DataVersion(fingerprint([each.scorecard.scorecard_id for each in results])),
        metadata=result_metadata(results[0])
        | {"condition": results[0].evaluation.condition, "scores": rounded(scores)},
    )
