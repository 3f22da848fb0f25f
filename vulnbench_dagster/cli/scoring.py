"""Carries out `vulnbench score`."""

from functools import partial
from pathlib import Path

from vulnbench_dagster.cli.commands.score import ScoreOptions
from vulnbench_dagster.cli.outputs import check_deliverable, deliver
from vulnbench_dagster.cli.pooled_table import print_pooled
from vulnbench_dagster.cli.progress import showing_progress
from vulnbench_dagster.cli.results_table import print_results
from vulnbench_dagster.cli.scoring_runs import check_scoring, materialize, without_lost_source
from vulnbench_dagster.cli.settings import knobs_of, settings_of
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.apps import apps_in
from vulnbench_dagster.corpora.naming import describe_target
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.pipeline.intake import submit_to_apps, submit_to_target
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.store.format import check_format


def score_reports(place: Path, options: ScoreOptions) -> int:
    workspace = Workspace.current()
    check_format(workspace)
    check_deliverable(workspace, options.output, options.findings_out)
    flags = {name: getattr(options, name) for name in ("policy", "judge", "concurrency", "budget")}
    launch = Launch(workspace, settings_of(knobs=knobs_of(workspace, options.config), **flags))
    with showing_progress(options.plain) as launch.progress:
        apps = _submit(launch, place, options)
        check_scoring(launch, list(launch.submissions))
        # Dagster is slow to import, and bad input needs none of it.
        from vulnbench_dagster.assets.keys import GROUND_TRUTH, IMPORTED_FINDINGS, IMPORTED_SCORECARD

        step = {"config": {"report": str(place.absolute()), "tool": options.tool}}
        ops = {target: {"imported__findings": step} for target in launch.submissions}
        results, is_whole = materialize(launch, [GROUND_TRUTH, IMPORTED_FINDINGS, IMPORTED_SCORECARD], ops)
    code = deliver(
        workspace,
        results,
        output=options.output,
        findings_out=options.findings_out,
        plain=options.plain,
        show=partial(print_pooled, workspace, apps) if len(apps) > 1 else print_results,
    )
    return code if is_whole else 1


def _submit(launch: Launch, place: Path, options: ScoreOptions) -> dict[str, str | None]:
    """Returns the target of each app that the labels cover, None for one with no report."""
    if not place.exists():
        raise BadInput(f"The report {place} does not exist.")
    if not (place.is_file() or place.is_dir()):
        raise BadInput(
            f"{place} is a pipe or a device, and a copy of each report is kept. Save it to a file."
        )
    labels = options.ground_truth
    if bool(labels) == bool(options.target):
        raise BadInput("Say what to score against: either --ground-truth FILE_OR_DIR or --target NAME.")
    if labels and (apps := apps_in(labels)):
        chosen = apps_in(labels, options.only) if options.only else apps
        if options.name:
            raise BadInput(f"{labels} covers several apps, each with a name of its own: leave out --name.")
        targets = submit_to_apps(
            launch, apps, chosen, place, options.tool, kind=options.kind, sources=options.source
        )
        return {app.name: targets.get(app) for app in chosen}
    target = _target(launch.workspace, options)
    launch.targets[target.name] = target
    submit_to_target(launch, target.name, place, options.tool, narrow=bool(options.source))
    return {target.name: target.name}


def _target(workspace: Workspace, options: ScoreOptions) -> Target:
    given = {"source": options.source, "kind": options.kind, "only": tuple(options.only)}
    if options.ground_truth:
        target = describe_target(workspace, options.ground_truth, options.name, **given)
    elif options.only or options.name:
        # Fewer labels make another target, which must not take the place of the whole one.
        known = find_target(workspace, options.target or "")
        target = describe_target(workspace, known.ground_truth, options.name, **given)
    else:
        changes = {"source": options.source and options.source.resolve(), "kind": options.kind}
        known = find_target(workspace, options.target or "")
        target = known.model_copy(update={key: value for key, value in changes.items() if value})
    return target if options.source else without_lost_source(target)
