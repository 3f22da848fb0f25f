"""The `targets` commands."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vulnbench_dagster.api.arguments import checked
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.core.errors import BadInput, VulnbenchError, unknown
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.corpora.declaring import declare, undeclare
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.summary import marks, omissions, summary
from vulnbench_dagster.corpora.targets import bundled_targets, declared_targets, find_target, known_targets
from vulnbench_dagster.datasets.installing import Installer


@dataclass(frozen=True)
class Declared:
    summaries: dict[str, str] = field(default_factory=dict)
    """The files and labels of each target that was declared."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, outcomes: Iterable[Corpus | VulnbenchError]) -> "Declared":
        found, is_prose = cls(), False
        for outcome in outcomes:
            if isinstance(outcome, VulnbenchError):
                found.problems.append(str(outcome))
            else:
                found.summaries[outcome.target.name] = summary(outcome)
                found.notes.extend(omissions(outcome) if outcome.sides else outcome.caveats)
                is_prose |= outcome.label_format.answer == "prose"
        if is_prose:
            found.notes.append(
                "These labels are prose: a run needs --judge SPEC, or `judge` in partitions/conditions.toml."
            )
        return found


class TargetRow(NamedTuple):
    name: str
    about: str
    labels: str
    """Who made them."""
    is_declared: bool | None
    """None for an app of the catalog that is no target yet."""
    source: str


def targets(self: Handle) -> list[TargetRow]:
    """Every known target, then the rest of the catalog."""
    return list(_rows(self.folders))


@checked
def target_path(self: Handle, name: str) -> Path:
    """The source folder of a target."""
    workspace = self.folders
    installer = Installer(workspace)
    app = None if name in known_targets(workspace) else catalog().spelling(name)
    if app in installer.installed():
        folder: Path | None = installer.folder(app)
    else:
        target = find_target(workspace, name)
        folder = target.source or read_labels(target, workspace)[0].default_source(target)
    if not (folder and folder.is_dir()):
        raise BadInput(f"The source of {name}, {folder}, is missing." if folder else f"{name} has no source.")
    return folder


@checked
def add_target(
    self: Handle,
    name: str,
    *,
    source: Place | None = None,
    ground_truth: Place | None = None,
    repository: str | None = None,
    commit: str | None = None,
    kind: str | None = None,
    url: str | None = None,
    only: Names = (),
    include: Names = (),
    exclude: Names = (),
    blind: bool | None = None,
) -> Declared:
    """Declare an app of the catalog or one of your own, or change a declared target."""
    workspace, installer = self.folders, Installer(self.folders, self.progress)
    places = {"source": path_of(source), "ground_truth": path_of(ground_truth)}
    lists = {"only": only, "include": include, "exclude": exclude}
    given: dict[str, Any] = {key: place.resolve() for key, place in places.items() if place}
    given |= {key: list(values) for key, values in lists.items() if values}
    given |= {
        key: value for key, value in {"kind": kind, "url": url, "blind": blind}.items() if value is not None
    }
    if ground_truth:
        return Declared.of([installer.add_own(name, given, repository, commit or "")])
    known, app = known_targets(workspace), catalog().spelling(name)
    if not app and name not in known and (source or repository or url):
        return Declared.of([installer.add_unlabelled(name, given, repository, commit or "")])
    if repository or commit:
        raise BadInput("--repository and --commit need the name of a new app of your own, or --ground-truth.")
    declared = declared_targets(workspace)
    if app and (name not in declared or catalog().app_of(declared[name])):
        copy = given.pop("source", None)
        if copy and not copy.is_dir():
            raise BadInput(f"{copy} is no folder. Leave out --source to clone {app}.")
        folder = copy or installer.folder(app)
        if not copy and not (app in installer.installed() and folder.exists()):
            installer.fetch(app, folder)
        only = given.pop("only", ()) if catalog().apps[app].is_data_set else ()
        return Declared.of(link(installer, app, folder, only, given))
    if name not in known:
        problem = unknown("app", name, {*catalog().apps, *known})
        raise BadInput(f"{problem} An app of your own needs --source.")
    if name in known.keys() - declared.keys() - bundled_targets().keys():
        given = known[name].model_dump(exclude_defaults=True, exclude={"name"}) | given
    return Declared.of([declare(workspace, name, given)])


@checked
def remove_target(self: Handle, name: str) -> None:
    """Stop automation from running a target. Its files and its results stay."""
    undeclare(self.folders, name)


def install_catalog(self: Handle) -> Declared:
    """Clone and declare every app of the catalog, but for its sets of pairs."""
    return Declared.of(
        _install(self, {name: () for name, app in catalog().apps.items() if not app.has_pairs})
    )


def update_targets(self: Handle) -> Declared:
    """Bring installed apps to the commits that the catalog pins."""
    if not (installed := Installer(self.folders).installed()):
        self.progress.say("No app of the catalog is installed.")
    apps = {name: [project for each in found for project in each.only] for name, found in installed.items()}
    return Declared.of(_install(self, apps))


def _install(handle: Handle, apps: Mapping[str, Sequence[str]]) -> Iterator[Corpus | VulnbenchError]:
    """Bring each app, or these projects of it, to its pinned commit. One that fails costs only itself."""
    installer = Installer(handle.folders, handle.progress)
    for name, projects in apps.items():
        folder = installer.folder(name)
        try:
            installer.fetch(name, folder)
            yield from link(installer, name, folder, projects, {})
        except VulnbenchError as error:
            yield VulnbenchError(f"{name}: {error}")


def link(
    installer: Installer, name: str, folder: Path, projects: Sequence[str], settings: Mapping[str, Any]
) -> Iterable[Corpus | VulnbenchError]:
    if catalog().apps[name].is_data_set:
        return installer.link_projects(name, folder, projects, settings)
    return [installer.link(name, folder, settings)]


def describe(workspace: Workspace, target: Target) -> tuple[str, str]:
    """What it is, and who made its labels."""
    if name := catalog().app_of(target):
        app = catalog().apps[name]
        return f"A project of {name}" if app.is_data_set else app.about, app.labelled_by
    about = "Bundled" if target.name in bundled_targets() else "Your own"
    try:
        truth = read_labels(target, workspace)[1]
    except BadInput:
        return about, "cannot be read"
    return about, ", ".join(marks(truth) or [f"{truth.kind} format"])


def _rows(workspace: Workspace) -> Iterator[TargetRow]:
    declared, known = declared_targets(workspace), known_targets(workspace)
    for name, target in known.items():
        place = "bundled" if target == bundled_targets().get(name) else _place(workspace, target)
        yield TargetRow(name, *describe(workspace, target), name in declared, place)
    installed = Installer(workspace).installed()
    for name, app in catalog().apps.items():
        if name not in known:
            state = f"{len(installed[name])} project(s) installed" if name in installed else "not installed"
            yield TargetRow(name, app.about, app.labelled_by, None, state)


def _place(workspace: Workspace, target: Target) -> str:
    if not (folder := target.source):
        return target.url or "none"
    shown = folder.relative_to(workspace.root) if folder.is_relative_to(workspace.root) else folder
    return str(shown) if folder.is_dir() else f"{shown} (missing)"
