"""`rescore`: stored findings against corrected labels, or under another policy."""

from collections import defaultdict
from pathlib import Path

from vulnbench_dagster.api.arguments import Config, checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.api.results import Results, check_outputs
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.corpora.targets import find_target, remembered_targets, without_lost_source
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.plan import check_scoring
from vulnbench_dagster.engine.score import task_of
from vulnbench_dagster.store.loading import load_findings
from vulnbench_dagster.store.selection import Selection

ByTarget = dict[str, list[Evaluation]]


@checked
def rescore(
    self: Handle,
    *,
    targets: Names = (),
    conditions: Names = (),
    models: Names = (),
    evaluations: Names = (),
    policy: str | None = None,
    ground_truth: Place | None = None,
    judge: str | None = None,
    config: Config = None,
    output: Place | None = None,
) -> Results:
    """Score stored findings again. No scanner or detector runs, and earlier scorecards stay."""
    check_outputs(self.folders, output)
    context = context_of(self, config, policy=policy, judge=judge)
    stored: ByTarget = defaultdict(list)
    for evaluation in Selection(targets, conditions, models, evaluations).evaluations(self.folders):
        if evaluation.has_result:
            stored[evaluation.target].append(evaluation)
    if not stored:
        raise BadInput("None of these evaluations has a result to score: each failed or did not apply.")
    if labels := path_of(ground_truth):
        context, stored = _relabelled(context, stored, labels.resolve())
    context, suited, unreadable = _suited(context, list(stored), targets)
    check_scoring(context, suited)
    # Dagster is slow to import, and bad input needs none of it.
    from vulnbench_dagster.assets.keys import GROUND_TRUTH, RESCORED
    from vulnbench_dagster.launcher import run_targets

    ids = {target: [each.evaluation_id for each in stored[target]] for target in suited}
    ops = {target: {"rescored": {"config": {"evaluations": ids[target]}}} for target in suited}
    results = Results.of_runs(self.folders, run_targets(context, [GROUND_TRUTH, RESCORED], ops))
    results.problems += unreadable
    return results.write(output)


def _relabelled(context: Context, stored: ByTarget, labels: Path) -> tuple[Context, ByTarget]:
    """The one target that these labels are for."""
    targets = [find_target(context.workspace, name) for name in stored]
    if owners := [target.name for target in targets if target.ground_truth == labels]:
        return context, {name: stored[name] for name in owners}
    if len(targets) > 1:
        raise BadInput(f"Say with --target which target {labels} is for: {', '.join(stored)}.")
    (target,) = targets
    if remembered_targets(context.workspace).get(target.name) != target:
        context.progress.say(
            f"{target.name} is declared with other labels. Later runs use those, until you change that."
        )
    context = context.with_targets(without_lost_source(target).model_copy(update={"ground_truth": labels}))
    family = context.families[context.corpus(target.name).truth.family]()
    # The labels of another app would give a row of zeros.
    findings = [
        finding
        for evaluation in stored[target.name]
        for finding in load_findings(context.workspace, evaluation.evaluation_id)
    ]
    family.check_report(task_of(context, stored[target.name][0], findings))
    return context, stored


def _suited(context: Context, names: list[str], asked_for: Names) -> tuple[Context, list[str], list[str]]:
    """The targets that can be scored as asked, and why the labels of others could not be read.

    One that cannot be scored is passed over, unless it was asked for by name or no other is left.
    """
    unsuited: dict[str, str] = {}
    unreadable: dict[str, str] = {}
    policy = context.settings.policy
    for name in names:
        try:
            target = context.targets.get(name) or find_target(context.workspace, name)
            if (portable := without_lost_source(target)) is not target:
                context = context.with_targets(portable)
            family = context.families[context.corpus(name).truth.family]
        except BadInput as error:
            unreadable[name] = str(error)
            continue
        if policy not in (None, *family.policies):
            unsuited[name] = f"Its labels have no policy {policy!r}, only {', '.join(family.policies)}."
        elif family.needs_judge and not context.settings.judge:
            unsuited[name] = (
                "Its labels are prose, so scoring calls a model: give --judge SPEC to allow that."
            )
    for name, reason in (reasons := unsuited | unreadable).items():
        if name in asked_for or len(reasons) == len(names):
            raise BadInput(f"Cannot rescore {name}. {reason}")
    for name, reason in unsuited.items():
        context.progress.say(f"Passed over {name}. {reason}")
    problems = [f"Passed over {name}. {reason}" for name, reason in unreadable.items()]
    return context, [name for name in names if name not in reasons], problems
