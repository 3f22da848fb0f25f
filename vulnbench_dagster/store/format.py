"""The version of what a workspace stores."""

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_text, write_atomically

FORMAT_VERSION = 1


def check_format(workspace: Workspace) -> None:
    """Refuse, before anything is written, a store that this release does not understand."""
    path = workspace.state / "format"
    if path.exists() and (found := read_text(path).strip()) != str(FORMAT_VERSION):
        raise BadInput(
            f"The store in {workspace.state} has format {found[:20]!r}, and this release reads format "
            f"{FORMAT_VERSION}. If a newer vulnbench wrote it, upgrade. Nothing was changed."
        )


def claim_format(workspace: Workspace) -> None:
    check_format(workspace)
    if not (workspace.state / "format").exists():
        write_atomically(workspace.state / "format", f"{FORMAT_VERSION}\n")
