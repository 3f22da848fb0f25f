from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import keywords
from vulnbench_dagster.cli.render.terminal import (
    Lines,
    can_ask,
    print_table,
)
from vulnbench_dagster.core.errors import BadInput

command = App(help="Install apps of the catalog, and declare the targets that automation runs.")


@Parameter(name="*")
@dataclass(kw_only=True)
class AddOptions:
    source: Path | None = None
    """A copy that you have. Without it, an app of the catalog is cloned."""
    ground_truth: Path | None = None
    """The labels of an app of your own. Without any, `vulnbench review` makes them."""
    repository: str | None = None
    """Clone an app of your own from this address."""
    commit: str | None = None
    """The commit that your labels describe; by default the one that the source is at."""
    kind: str | None = None
    """Format of the labels, where their content does not tell."""
    url: str | None = None
    """Address of the running app, for dynamic conditions."""
    only: list[str] = field(default_factory=list)
    """The cases or projects to take from labels that hold more."""
    include: list[str] = field(default_factory=list)
    """Globs of the only files to examine."""
    exclude: list[str] = field(default_factory=list)
    """Globs of files to keep from detectors."""
    blind: Annotated[bool | None, Parameter(negative="--no-blind")] = None
    """Hide comments and label hints from detectors by default."""


@command.default
def manage(
    *,
    listing: Annotated[bool, Parameter(name="--list")] = False,
    everything: Annotated[bool, Parameter(name="--all")] = False,
    update: bool = False,
    path: str | None = None,
    plain: bool = False,
) -> int:
    """With no flag, a menu of the catalog; without a terminal, the list.

    Parameters
    ----------
    listing
        Show the catalog and every known target.
    everything
        Clone and declare every app of the catalog.
    update
        Bring installed apps to the commits that the catalog pins.
    path
        Print the source folder of this target.
    plain
        No colour.
    """
    from vulnbench_dagster.cli.render.targets import print_declared

    workspace = Workspace(progress=Lines())
    if listing + (everything or update) + (path is not None) > 1:
        raise BadInput("Give one of --list, --path, and --all or --update.")
    if everything or update:
        return print_declared(workspace.install_catalog() if everything else workspace.update_targets())
    if path is not None:
        print(workspace.target_path(path))
    elif listing or not can_ask():
        words = {True: "yes", False: "no", None: ""}
        rows = [(*each[:3], words[each.is_declared], each.source) for each in workspace.targets()]
        print_table(("Target", "About", "Labels", "Declared", "Source"), rows, plain=plain)
    else:
        from vulnbench_dagster.cli.interactive.catalog_menu import menu

        return menu(workspace)
    return 0


@command.command
def add(name: str, /, *, options: AddOptions | None = None) -> int:
    """Declare an app of the catalog or one of your own, or change a declared target.

    Parameters
    ----------
    name
        A name from `vulnbench targets --list`, or a new one with --source.
    """
    from vulnbench_dagster.cli.render.targets import print_declared

    return print_declared(Workspace(progress=Lines()).add_target(name, **keywords(options or AddOptions())))


@command.command
def remove(name: str, /) -> None:
    """Stop automation from running a target. Its files and its results stay.

    Parameters
    ----------
    name
        A declared target.
    """
    Workspace().remove_target(name)
    print(f"{name} is no longer declared. Its files and its results stay.")
