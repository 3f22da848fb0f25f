"""Works out the targets that a caller means, by name or by their labels and source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.apps import App, apps_in
from vulnbench_dagster.corpora.corpus import load_corpus
from vulnbench_dagster.corpora.naming import describe_target
from vulnbench_dagster.corpora.targets import find_target, known_targets
from vulnbench_dagster.corpora.targets import without_lost_source as without_lost_source
from vulnbench_dagster.engine.context import Context


@dataclass(frozen=True, kw_only=True)
class Described:
    """A target that the caller describes in place of naming it."""

    ground_truth: Path | None = None
    source: Path | None = None
    kind: str | None = None
    only: Sequence[str] = ()
    url: str | None = None
    name: str | None = None


def targets_to_run(context: Context, names: Sequence[str], described: Described) -> list[Target]:
    workspace = context.workspace
    if names:
        if described.ground_truth or described.source or described.name or described.kind or described.only:
            raise BadInput(
                "Give either --target, or --ground-truth with --source, --kind, --only and --name."
            )
        if described.url and len(names) > 1:
            raise BadInput("--url is the address of one app, so it needs one --target.")
        changes = {"url": described.url} if described.url else {}
        return [find_target(workspace, name).model_copy(update=changes) for name in names]
    if not described.ground_truth:
        raise BadInput(
            "Say what to measure on: --target NAME, or --source DIR with --ground-truth FILE. "
            "For code with no labels, first give it a name: `vulnbench targets add NAME --source DIR`."
        )
    if len(apps := apps_in(workspace, described.ground_truth, described.only)) > 1:
        return _targets_with_source(context, apps, described)
    given = {
        "source": described.source,
        "kind": described.kind,
        "url": described.url,
        "only": tuple(described.only),
    }
    target = describe_target(workspace, described.ground_truth, described.name, **given)
    if not (target.url or target.source or load_corpus(target, workspace).root):
        raise BadInput(
            "The labels need something to measure on: give --source DIR, or --url for a running app."
        )
    known = known_targets(workspace).get(target.name)
    if known and known.source and known.source != target.source:
        context.progress.say(
            f"The target {target.name} has these labels, with the source {known.source}. This run takes "
            "its place on the leaderboard. Another --name keeps both there."
        )
    return [target]


def _targets_with_source(context: Context, apps: list[App], described: Described) -> list[Target]:
    """Of labels that cover several apps. `--source` may hold a folder for each."""
    if described.name or described.url:
        raise BadInput(f"--name and --url are about one app, and {len(apps)} fit. Pick one with --only.")
    targets = [app.target(context.workspace, described.kind, described.source) for app in apps]
    present = [target for target in targets if target.source and target.source.is_dir()]
    if not present:
        raise BadInput(
            f"None of the {len(apps)} apps has its source here. Give --source DIR with a folder for each, "
            f"such as {apps[0].name}, or pick one app with --only."
        )
    if missing := [target.name for target in targets if target not in present]:
        context.progress.say(
            f"Left out {len(missing)} of {len(apps)} apps, for want of their source: {', '.join(missing)}."
        )
    return present
