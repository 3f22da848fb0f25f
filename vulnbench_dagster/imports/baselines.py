"""The results that a benchmark publishes, lined up for storing. `bundled/catalog` says where they are."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, RootModel

from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.evaluation import DetectorKind
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.apps import App, apps_in
from vulnbench_dagster.corpora.catalog import FOLDER, Pin, catalog
from vulnbench_dagster.corpora.checkout import checkout, head, is_modified
from vulnbench_dagster.datasets.installing import Installer
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.imports.run_facts import RunFacts
from vulnbench_dagster.imports.submissions import Submission, submit_to_apps, submit_to_target
from vulnbench_dagster.plumbing.files import read_toml


class Publication(BaseModel):
    """The results in one repository."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    repository: str
    results: str
    ground_truth: str
    credit: str
    kinds: dict[str, DetectorKind] = {}

    @property
    def pin(self) -> Pin:
        return catalog().label_repositories.get(self.repository) or catalog().apps[self.repository]


def benchmarks() -> dict[str, list[Publication]]:
    return read_toml(FOLDER / "baselines.toml", RootModel[dict[str, list[Publication]]]).root


def published(
    context: Context, name: str, folder: Path | None, only: Sequence[str], tools: Sequence[str]
) -> tuple[dict[str, Target | None], list[Submission]]:
    """The target of each app, None for one with no result; and the results. `folder` is a checkout."""
    targets: dict[str, Target | None] = {}
    submissions: list[Submission] = []
    for publication in _chosen(name, folder, only):
        root = folder or _checked_out(context, publication)
        apps, found = _submit(context, publication, root, only)
        credit = {"name": name, "credit": _credit(publication, root)}
        targets |= apps
        for each in found:
            stated = RunFacts(kind=publication.kinds.get(each.tool))
            submissions.append(replace(each, facts=each.facts.with_given(stated), published=credit))
    known = sorted({each.tool for each in submissions})
    if strange := set(tools).difference(known):
        raise unknown("tool", min(strange), known)
    return targets, [each for each in submissions if not tools or each.tool in tools]


def _chosen(name: str, folder: Path | None, only: Sequence[str]) -> list[Publication]:
    if name.lower() not in benchmarks():
        raise unknown("benchmark", name, list(benchmarks()))
    publications = benchmarks()[name.lower()]
    if len(publications) > 1 and only:  # each is then one app
        by_app = {each.repository: each for each in publications}
        if strange := set(only).difference(by_app):
            raise unknown("app", min(strange), list(by_app))
        publications = [by_app[app] for app in dict.fromkeys(only)]
    if folder is None:
        return publications
    held = [
        each for each in publications if all((folder / p).exists() for p in (each.results, each.ground_truth))
    ]
    if not held:
        first = publications[0]
        raise BadInput(
            f"{folder} is no checkout of {name}: it needs {first.results} and {first.ground_truth}."
        )
    return held


def _checked_out(context: Context, publication: Publication) -> Path:
    """Where `vulnbench targets` keeps the same repository, so that both use one copy of the labels."""
    name, pin, installer = (
        publication.repository,
        publication.pin,
        Installer(context.workspace, context.progress),
    )
    is_app = name in catalog().apps
    folder = installer.folder(name) if is_app else context.workspace.root / "targets" / name
    # A copy that is there stays as it is: a declared target may depend on it.
    if not (folder / publication.results).is_dir():
        context.progress.say(f"Checking out {name} at {pin.commit[:12]} in {folder}")
        checkout(pin.repository, pin.commit, folder)
    return folder


def _submit(
    context: Context, publication: Publication, root: Path, only: Sequence[str]
) -> tuple[dict[str, Target | None], list[Submission]]:
    labels, results = root / publication.ground_truth, root / publication.results
    if apps := apps_in(context.workspace, labels):
        chosen = apps_in(context.workspace, labels, only) if only else apps
        targets, submissions = submit_to_apps(context, apps, chosen, results, None, kind=None, sources=None)
        return {app.name: targets.get(app) for app in chosen}, submissions
    target = App(publication.repository, labels).target(context.workspace, None, None)
    return {target.name: target}, submit_to_target(context.with_targets(target), target.name, results, None)


def _credit(publication: Publication, root: Path) -> str:
    commit = head(root)
    version = f" at {commit[:7]}" if commit else ""
    changes = " This copy has been edited since." if commit and is_modified(root) else ""
    return (
        f"Imported from {publication.credit}, {publication.pin.repository}{version}.{changes} "
        "The run was unblinded: the tool saw the code as it is published."
    )
