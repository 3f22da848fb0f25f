"""Shows the catalog, and the other targets that a workspace knows."""

from collections.abc import Iterator
from pathlib import Path

from vulnbench_dagster.cli.terminal import print_table
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.summary import marks
from vulnbench_dagster.corpora.targets import bundled_targets, declared_targets, find_target, known_targets
from vulnbench_dagster.pipeline.installing import Installer


def print_targets(workspace: Workspace, *, plain: bool) -> None:
    print_table(("Target", "About", "Labels", "Declared", "Source"), _rows(workspace), plain=plain)


def source_of(workspace: Workspace, name: str) -> Path:
    installer = Installer(workspace)
    app = None if name in known_targets(workspace) else catalog().spelling(name)
    if app in installer.installed():
        folder: Path | None = installer.folder(app)
    else:
        target = find_target(workspace, name)
        folder = target.source or read_labels(target)[0].default_source(target)
    if not (folder and folder.is_dir()):
        raise BadInput(f"The source of {name}, {folder}, is missing." if folder else f"{name} has no source.")
    return folder


def describe(target: Target) -> tuple[str, str]:
    """What it is, and who made its labels."""
    if name := catalog().app_of(target):
        app = catalog().apps[name]
        return f"A project of {name}" if app.is_data_set else app.about, app.labelled_by
    about = "Bundled" if target.name in bundled_targets() else "Your own"
    try:
        truth = read_labels(target)[1]
    except BadInput:
        return about, "cannot be read"
    return about, ", ".join(marks(truth) or [f"{truth.kind} format"])


def _rows(workspace: Workspace) -> Iterator[tuple[str, ...]]:
    declared, known = declared_targets(workspace), known_targets(workspace)
    for name, target in known.items():
        place = "bundled" if target == bundled_targets().get(name) else _place(workspace, target)
        yield name, *describe(target), "yes" if name in declared else "no", place
    installed = Installer(workspace).installed()
    for name, app in catalog().apps.items():
        if name not in known:
            state = f"{len(installed[name])} project(s) installed" if name in installed else "not installed"
            yield name, app.about, app.labelled_by, "", state


def _place(workspace: Workspace, target: Target) -> str:
    if not (folder := target.source):
        return target.url or "none"
    shown = folder.relative_to(workspace.root) if folder.is_relative_to(workspace.root) else folder
    return str(shown) if folder.is_dir() else f"{shown} (missing)"
