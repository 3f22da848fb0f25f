"""Carries out `vulnbench rescore`."""

from collections import defaultdict
from pathlib import Path

from vulnbench_dagster.cli.commands.rescore import RescoreOptions
from vulnbench_dagster.cli.outputs import check_deliverable, deliver
from vulnbench_dagster.cli.progress import showing_progress
from vulnbench_dagster.cli.scoring_runs import check_scoring, materialize, without_lost_source
from vulnbench_dagster.cli.settings import knobs_of, settings_of
from vulnbench_dagster.cli.terminal import say
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.targets import find_target, remembered_targets
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.score import task_of
from vulnbench_dagster.scoring import families
from vulnbench_dagster.store.loading import load_outcome
from vulnbench_dagster.store.selection import Selection


def rescore_stored(options: RescoreOptions) -> int:
    workspace = Workspace.current()
    check_deliverable(workspace, options.output)
    settings = settings_of(
        policy=options.policy, judge=options.judge, knobs=knobs_of(workspace, options.config)
    )
    launch = Launch(workspace, settings)
    selection = Selection(options.target, options.condition, options.model, options.evaluation)
    stored: dict[str, list[Evaluation]] = defaultdict(list)
    for evaluation in selection.evaluations(workspace):
        if evaluation.has_result:
            stored[evaluation.target].append(evaluation)
    if not stored:
        raise BadInput("None of these evaluations has a result to score: each failed or did not apply.")
    if options.ground_truth:
        stored = _relabelled(launch, stored, options.ground_truth.resolve())
    targets, is_whole = _suited(launch, list(stored), options)
    check_scoring(launch, targets)

    from vulnbench_dagster.assets.keys import GROUND_TRUTH, RESCORED

    ids = {target: [each.evaluation_id for each in stored[target]] for target in targets}
    ops = {target: {"rescored": {"config": {"evaluations": ids[target]}}} for target in targets}
    with showing_progress(options.plain) as launch.progress:
        results, all_ran = materialize(launch, [GROUND_TRUTH, RESCORED], ops)
    code = deliver(workspace, results, output=options.output, plain=options.plain)
    return code if is_whole and all_ran else 1


def _relabelled(
    launch: Launch, stored: dict[str, list[Evaluation]], labels: Path
) -> dict[str, list[Evaluation]]:
    """The one target that these labels are for."""
    targets = [find_target(launch.workspace, name) for name in stored]
    if owners := [target.name for target in targets if target.ground_truth == labels]:
        return {name: stored[name] for name in owners}
    if len(targets) > 1:
        raise BadInput(f"Say with --target which target {labels} is for: {', '.join(stored)}.")
    (target,) = targets
    if remembered_targets(launch.workspace).get(target.name) != target:
        say(f"{target.name} is declared with other labels. Later runs use those, until you change that.")
    launch.targets[target.name] = without_lost_source(target).model_copy(update={"ground_truth": labels})
    family = families()[launch.corpus(target.name).truth.family]()
    # The labels of another app would give a row of zeros.
    findings = [
        finding
        for evaluation in stored[target.name]
        for finding in load_outcome(launch.workspace, evaluation.evaluation_id).findings
    ]
    family.check_report(task_of(launch, stored[target.name][0], findings))
    return stored


def _suited(launch: Launch, names: list[str], options: RescoreOptions) -> tuple[list[str], bool]:
    """The targets that can be scored as asked, and whether the labels of all could be read.

    One that cannot is passed over, unless it was asked for by name or no other is left.
    """
    reasons: dict[str, str] = {}
    is_whole = True
    for name in names:
        try:
            target = launch.targets.get(name) or find_target(launch.workspace, name)
            if (portable := without_lost_source(target)) is not target:
                launch.targets[name] = portable
            family = families()[launch.corpus(name).truth.family]
        except BadInput as error:
            reasons[name], is_whole = str(error), False
            continue
        if options.policy not in (None, *family.policies):
            reasons[name] = (
                f"Its labels have no policy {options.policy!r}, only {', '.join(family.policies)}."
            )
        elif family.needs_judge and not options.judge:
            reasons[name] = "Its labels are prose, so scoring calls a model: give --judge SPEC to allow that."
    for name, reason in reasons.items():
        if name in options.target or len(reasons) == len(names):
            raise BadInput(f"Cannot rescore {name}. {reason}")
        say(f"Passed over {name}. {reason}")
    return [name for name in names if name not in reasons], is_whole
