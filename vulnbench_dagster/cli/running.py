"""Carries out `vulnbench run`."""

from typing import Any

from vulnbench_dagster.cli.estimate_table import estimate_json, print_estimate
from vulnbench_dagster.cli.outputs import check_deliverable, deliver, write_json
from vulnbench_dagster.cli.progress import showing_progress
from vulnbench_dagster.cli.run_options import RunOptions
from vulnbench_dagster.cli.settings import knobs_of, settings_of
from vulnbench_dagster.cli.terminal import say
from vulnbench_dagster.conditions import conditions, find_condition
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Cell, now
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.apps import App, apps_in
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.naming import describe_target
from vulnbench_dagster.corpora.targets import find_target, known_targets
from vulnbench_dagster.pipeline.estimate import estimate
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.plan import plan
from vulnbench_dagster.pipeline.settled import note_settled, settled_results


def run_matrix(options: RunOptions) -> int:
    launch, cells = prepare(Workspace.current(), options)
    if options.dry_run:
        found = estimate(launch, cells)
        if options.output:
            write_json(options.output, estimate_json(found))
        print_estimate(found, plain=options.plain)
        return 0
    if results := settled_results(launch, cells):
        say("Every cell is current, so nothing ran. --fresh runs them again.")
    else:
        # Dagster is slow to import, and bad input needs none of it.
        from vulnbench_dagster.launcher import run_cells

        with showing_progress(options.plain) as launch.progress:
            results = run_cells(launch, cells)
        note_settled(launch, results)
    return deliver(
        launch.workspace,
        results,
        output=options.output,
        findings_out=options.findings_out,
        plain=options.plain,
    )


def prepare(workspace: Workspace, options: RunOptions) -> tuple[Launch, list[Cell]]:
    """Raises `BadInput` for anything that the user must mend first."""
    check_deliverable(workspace, options.output, options.findings_out)
    known = conditions(workspace)
    chosen = [find_condition(known, name) for name in options.condition]
    knobs = knobs_of(workspace, options.config) | _knob_flags(options)
    if not any("sample_files" in condition.knobs.model_fields for condition in chosen):
        knobs = {name: value for name, value in knobs.items() if not name.startswith("sample_")}
    if knobs.get("scan_out") and not knobs.get("scan_in") and not options.model:
        say("With --scan-out and no model, only the scanner runs. Triage its file later with --scan-in.")
        chosen = [known[condition.baseline or condition.id] for condition in chosen]
    settings = settings_of(
        knobs=knobs,
        fresh_since=now() if options.fresh else None,
        checkpoint=options.checkpoint and options.checkpoint.resolve(),
        **{name: getattr(options, name) for name in _SETTINGS},
    )
    targets = {target.name: target for target in _targets(workspace, options)}
    launch = Launch(workspace, settings, targets)
    specs = filter(None, [*options.model, launch.judge])
    if options.batch and not any(launch.model(spec).batch_service for spec in specs):
        raise BadInput("--batch needs a model that has a batch service: api:anthropic:NAME.")
    return launch, plan(launch, list(targets), options.model, [condition.id for condition in chosen])


_SETTINGS = ("policy", "judge", "blind", "repeats", "until_ci", "concurrency", "budget", "batch")


def _knob_flags(options: RunOptions) -> dict[str, Any]:
    flags = {
        "sample_files": options.sample,
        "sample_seed": options.sample_seed,
        "scan_in": options.scan_in and str(options.scan_in.resolve()),
        "scan_out": options.scan_out and str(options.scan_out.resolve()),
    }
    return {name: value for name, value in flags.items() if value is not None}


def _targets(workspace: Workspace, options: RunOptions) -> list[Target]:
    if options.target:
        if options.ground_truth or options.source or options.name or options.kind or options.only:
            raise BadInput(
                "Give either --target, or --ground-truth with --source, --kind, --only and --name."
            )
        if options.url and len(options.target) > 1:
            raise BadInput("--url is the address of one app, so it needs one --target.")
        changes = {"url": options.url} if options.url else {}
        return [find_target(workspace, name).model_copy(update=changes) for name in options.target]
    if not options.ground_truth:
        raise BadInput("Say what to measure on: --target NAME, or --source DIR with --ground-truth FILE.")
    if len(apps := apps_in(options.ground_truth, options.only)) > 1:
        return _targets_with_source(workspace, apps, options)
    given = {"source": options.source, "kind": options.kind, "url": options.url, "only": tuple(options.only)}
    target = describe_target(workspace, options.ground_truth, options.name, **given)
    if not (target.url or target.source or load_corpus(target).root):
        raise BadInput(
            "The labels need something to measure on: give --source DIR, or --url for a running app."
        )
    known = known_targets(workspace).get(target.name)
    if known and known.source and known.source != target.source:
        say(
            f"The target {target.name} has these labels, with the source {known.source}. This run takes "
            "its place on the leaderboard. Another --name keeps both there."
        )
    return [target]


def _targets_with_source(workspace: Workspace, apps: list[App], options: RunOptions) -> list[Target]:
    """Of labels that cover several apps. `--source` may hold a folder for each."""
    if options.name or options.url:
        raise BadInput(f"--name and --url are about one app, and {len(apps)} fit. Pick one with --only.")
    targets = [app.target(workspace, options.kind, options.source) for app in apps]
    present = [target for target in targets if target.source and target.source.is_dir()]
    if not present:
        raise BadInput(
            f"None of the {len(apps)} apps has its source here. Give --source DIR with a folder for each, "
            f"such as {apps[0].name}, or pick one app with --only."
        )
    if missing := [target.name for target in targets if target not in present]:
        say(f"Left out {len(missing)} of {len(apps)} apps, for want of their source: {', '.join(missing)}.")
    return present
