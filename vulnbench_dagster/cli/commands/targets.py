from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

command = App(help="Install apps of the catalog, and declare the targets that automation runs.")


@Parameter(name="*")
@dataclass(kw_only=True)
class AddOptions:
    source: Path | None = None
    """A copy that you have. Without it, an app of the catalog is cloned."""
    ground_truth: Path | None = None
    """The labels of an app of your own."""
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
    from vulnbench_dagster.cli.targets import adding
    from vulnbench_dagster.cli.targets.listing import print_targets, source_of
    from vulnbench_dagster.cli.terminal import can_ask
    from vulnbench_dagster.core.errors import BadInput
    from vulnbench_dagster.core.workspace import Workspace

    workspace = Workspace.current()
    if listing + (everything or update) + (path is not None) > 1:
        raise BadInput("Give one of --list, --path, and --all or --update.")
    if everything:
        return adding.install_all(workspace)
    if update:
        return adding.update(workspace)
    if path is not None:
        print(source_of(workspace, path))
    elif listing or not can_ask():
        print_targets(workspace, plain=plain)
    else:
        from vulnbench_dagster.cli.targets.menu import menu

        return menu(workspace)
    return 0


@command.command
def add(name: str, /, *, options: AddOptions | None = None) -> int:
    """Declare an app of the catalog or one of your own, or change a declared target.

    Parameters
    ----------
    name
        A name from `vulnbench targets --list`, or a new one with --ground-truth.
    """
    from vulnbench_dagster.cli.targets import adding
    from vulnbench_dagster.core.workspace import Workspace

    return adding.add(Workspace.current(), name, options or AddOptions())


@command.command
def remove(name: str, /) -> None:
    """Stop automation from running a target. Its files and its results stay.

    Parameters
    ----------
    name
        A declared target.
    """
    from vulnbench_dagster.core.workspace import Workspace
    from vulnbench_dagster.corpora.declaring import undeclare

    undeclare(Workspace.current(), name)
    print(f"{name} is no longer declared. Its files and its results stay.")
