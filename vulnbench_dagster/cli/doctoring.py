"""Carries out `vulnbench doctor`."""

from functools import partial

from vulnbench_dagster.cli.checking import check_and_offer, print_checks, problems
from vulnbench_dagster.cli.commands.doctor import DoctorOptions
from vulnbench_dagster.cli.settings import knobs_of, settings_of
from vulnbench_dagster.cli.terminal import can_ask
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import declared_targets, find_target
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.preflight import Check, preflight, survey


def doctor(options: DoctorOptions) -> int:
    workspace = Workspace.current()
    check = partial(checks_for, workspace, options)
    if can_ask():
        checks = check_and_offer(check, plain=options.plain)
    else:
        print_checks("Preflight", checks := check(), plain=options.plain)
    if not (options.condition or options.model or options.target):
        shown = {each.subject for each in checks}
        print()
        others = [each for each in survey(workspace) if each.subject not in shown]
        print_checks("For other runs", others, plain=options.plain)
    return 1 if problems(checks) else 0


def checks_for(workspace: Workspace, options: DoctorOptions) -> list[Check]:
    """An axis that `options` leaves empty is taken from what the workspace declares."""
    launch = Launch(workspace, settings_of(knobs=knobs_of(workspace, options.config), judge=options.judge))
    targets = options.target or list(declared_targets(workspace)) or ["demo"]
    for name in targets if options.url else ():
        launch.targets[name] = find_target(workspace, name).model_copy(update={"url": options.url})
    conditions = [launch.condition(name) for name in options.condition or launch.declared.enabled]
    uses_model = any(condition.uses_model for condition in conditions)
    models = options.model or list(declared_models(workspace) if uses_model else ())
    return preflight(launch, targets, models, [condition.id for condition in conditions])
