"""`score`: another tool's report against labels."""

from pathlib import Path

from vulnbench_dagster.api.arguments import Config, checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.api.choosing_targets import Described, without_lost_source
from vulnbench_dagster.api.results import Results, check_outputs
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import DetectorKind
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.apps import apps_in
from vulnbench_dagster.corpora.naming import describe_target
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.plan import check_scoring
from vulnbench_dagster.imports.run_facts import RunFacts
from vulnbench_dagster.imports.submissions import Submission, submit_to_apps, submit_to_target, with_given
from vulnbench_dagster.store.format import check_format


@checked
def score(
    self: Handle,
    report: Place,
    *,
    ground_truth: Place | None = None,
    target: str | None = None,
    tool: str | None = None,
    tool_kind: DetectorKind | None = None,
    model: str | None = None,
    input_tokens: int | None = None,
    output_tokens: int | None = None,
    cost_usd: float | None = None,
    seconds: float | None = None,
    policy: str | None = None,
    kind: str | None = None,
    source: Place | None = None,
    only: Names = (),
    name: str | None = None,
    judge: str | None = None,
    config: Config = None,
    concurrency: int | None = None,
    budget: float | None = None,
    output: Place | None = None,
    findings_out: Place | None = None,
) -> Results:
    """Score another tool's report, or a folder of them, and store it beside the other results."""
    check_format(self.folders)
    check_outputs(self.folders, output, findings_out)
    context = context_of(self, config, policy=policy, judge=judge, concurrency=concurrency, budget=budget)
    place = Path(report).expanduser()
    # Litmus's own scorer takes `--only case001,case002`.
    only = [each for names in only for each in names.split(",") if each]
    described = Described(
        ground_truth=path_of(ground_truth), source=path_of(source), kind=kind, only=only, name=name
    )
    amounts = {"input_tokens": input_tokens, "output_tokens": output_tokens, "cost_usd": cost_usd}
    given = RunFacts.checked({"kind": tool_kind, "model": model, "seconds": seconds, **amounts}, "score")
    apps, submissions = _submit(context, place, tool, target, described)
    asked = {"report": str(place.absolute()), "tool": tool}
    return stored_and_scored(context, apps, with_given(submissions, given), asked).write(output, findings_out)


def stored_and_scored(
    context: Context,
    apps: dict[str, Target | None],
    submissions: list[Submission],
    step_config: dict[str, str | None],
) -> Results:
    """`step_config` is recorded with the Dagster runs."""
    context = context.with_targets(*filter(None, apps.values()))
    targets = list(dict.fromkeys(each.target for each in submissions))
    check_scoring(context, targets)
    # Dagster is slow to import, and bad input needs none of it.
    from vulnbench_dagster.assets.keys import GROUND_TRUTH, IMPORTED_FINDINGS, IMPORTED_SCORECARD
    from vulnbench_dagster.launcher import run_targets

    step = {"imported__findings": {"config": step_config}}
    assets = [GROUND_TRUTH, IMPORTED_FINDINGS, IMPORTED_SCORECARD]
    results = Results.of_runs(
        context.workspace, run_targets(context, assets, dict.fromkeys(targets, step), submissions)
    )
    results.apps = {app: each.name if each else None for app, each in apps.items()}
    return results


def _submit(
    context: Context, place: Path, tool: str | None, known: str | None, described: Described
) -> tuple[dict[str, Target | None], list[Submission]]:
    """The target of each app that the labels cover, None for one with no report; and the reports."""
    if not place.exists():
        raise BadInput(f"The report {place} does not exist.")
    if not (place.is_file() or place.is_dir()):
        raise BadInput(
            f"{place} is a pipe or a device, and a copy of each report is kept. Save it to a file."
        )
    labels, workspace = described.ground_truth, context.workspace
    if bool(labels) == bool(known):
        raise BadInput("Say what to score against: either --ground-truth FILE_OR_DIR or --target NAME.")
    if labels and (apps := apps_in(workspace, labels)):
        chosen = apps_in(workspace, labels, described.only) if described.only else apps
        if described.name:
            raise BadInput(f"{labels} covers several apps, each with a name of its own: leave out --name.")
        targets, submissions = submit_to_apps(
            context, apps, chosen, place, tool, kind=described.kind, sources=described.source
        )
        return {app.name: targets.get(app) for app in chosen}, submissions
    target = _target(workspace, known or "", described)
    narrow = bool(described.source)
    return {target.name: target}, submit_to_target(
        context.with_targets(target), target.name, place, tool, narrow=narrow
    )


def _target(workspace: Workspace, name: str, described: Described) -> Target:
    given = {"source": described.source, "kind": described.kind, "only": tuple(described.only)}
    if described.ground_truth:
        target = describe_target(workspace, described.ground_truth, described.name, **given)
    elif described.only or described.name:
        # Fewer labels make another target, which must not take the place of the whole one.
        known = find_target(workspace, name)
        target = describe_target(workspace, known.ground_truth, described.name, **given)
    else:
        changes = {"source": described.source and described.source.resolve(), "kind": described.kind}
        known = find_target(workspace, name)
        target = known.model_copy(update={key: value for key, value in changes.items() if value})
    return target if described.source else without_lost_source(target)
