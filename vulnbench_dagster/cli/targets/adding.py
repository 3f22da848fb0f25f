"""Adds and updates targets, with no question asked."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from vulnbench_dagster.cli.commands.targets import AddOptions
from vulnbench_dagster.cli.progress import Lines
from vulnbench_dagster.cli.terminal import complain, printable, say
from vulnbench_dagster.core.errors import BadInput, VulnbenchError, unknown
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.corpus import Corpus
from vulnbench_dagster.corpora.declaring import declare
from vulnbench_dagster.corpora.summary import summary
from vulnbench_dagster.corpora.targets import bundled_targets, declared_targets, known_targets
from vulnbench_dagster.pipeline.installing import Installer

Outcome = Corpus | VulnbenchError
_KEYS = ("source", "ground_truth", "kind", "url", "only", "include", "exclude", "blind")


def add(workspace: Workspace, name: str, options: AddOptions) -> int:
    installer = Installer(workspace, Lines())
    given = {key: value for key in _KEYS if (value := getattr(options, key)) not in (None, [])}
    given |= {key: value.expanduser().resolve() for key, value in given.items() if isinstance(value, Path)}
    if options.ground_truth:
        return report([installer.add_own(name, given, options.repository, options.commit or "")])
    if options.repository or options.commit:
        raise BadInput("--repository and --commit are for an app of your own, which needs --ground-truth.")
    known, app = known_targets(workspace), catalog().spelling(name)
    declared = declared_targets(workspace)
    if app and (name not in declared or catalog().app_of(declared[name])):
        copy = given.pop("source", None)
        if copy and not copy.is_dir():
            raise BadInput(f"{copy} is no folder. Leave out --source to clone {app}.")
        folder = copy or installer.folder(app)
        if not copy and not (app in installer.installed() and folder.exists()):
            installer.fetch(app, folder)
        only = given.pop("only", ()) if catalog().apps[app].is_data_set else ()
        return report(link(installer, app, folder, only, given))
    if name not in known:
        problem = unknown("app", name, {*catalog().apps, *known})
        raise BadInput(f"{problem} An app of your own needs --ground-truth.")
    if name in known.keys() - declared.keys() - bundled_targets().keys():
        given = known[name].model_dump(exclude_defaults=True, exclude={"name"}) | given
    return report([declare(workspace, name, given)])


def install_all(workspace: Workspace) -> int:
    return _install(workspace, dict.fromkeys(catalog().apps, ()))


def update(workspace: Workspace) -> int:
    if not (installed := Installer(workspace).installed()):
        say("No app of the catalog is installed.")
    apps = {
        name: [project for each in targets for project in each.only] for name, targets in installed.items()
    }
    return _install(workspace, apps)


def _install(workspace: Workspace, apps: Mapping[str, Sequence[str]]) -> int:
    """Bring each app, or these projects of it, to its pinned commit. One that fails costs only itself."""
    installer, code = Installer(workspace, Lines()), 0
    for name, projects in apps.items():
        folder = installer.folder(name)
        try:
            installer.fetch(name, folder)
            code |= report(link(installer, name, folder, projects, {}))
        except VulnbenchError as error:
            code |= report([VulnbenchError(f"{name}: {error}")])
    return code


def link(
    installer: Installer, name: str, folder: Path, projects: Sequence[str], settings: Mapping[str, Any]
) -> Iterable[Outcome]:
    if catalog().apps[name].is_data_set:
        return installer.link_projects(name, folder, projects, settings)
    return [installer.link(name, folder, settings)]


def report(outcomes: Iterable[Outcome]) -> int:
    """Returns the exit code."""
    code, is_prose = 0, False
    for outcome in outcomes:
        if isinstance(outcome, VulnbenchError):
            complain(str(outcome))
            code = 1
            continue
        print(printable(f"{outcome.target.name} is declared: {summary(outcome)}"), flush=True)
        for caveat in outcome.caveats:
            say(caveat)
        is_prose |= outcome.label_format.answer == "prose"
    if is_prose:
        say("These labels are prose: a run needs --judge SPEC, or `judge` in partitions/conditions.toml.")
    return code
