"""The version of what a workspace stores."""

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import write_atomically

FORMAT_VERSION = 3


def check_format(workspace: Workspace) -> None:
    """Refuse, before anything is written, a store that this release does not understand."""
    if (found := _found(workspace)) not in (None, *map(str, range(1, FORMAT_VERSION + 1))):
        raise BadInput(
            f"The store in {workspace.state} has format {str(found)[:20]!r}, and this release reads formats "
            f"up to {FORMAT_VERSION}. If a newer vulnbench wrote it, upgrade. Nothing was changed."
        )


def claim_format(workspace: Workspace) -> None:
    """Every file of an earlier format is one of this, so only the number changes.

    It keeps out an earlier release, which would not see newer results and calls, and would buy them again.
    """
    check_format(workspace)
    if _found(workspace) != str(FORMAT_VERSION):
        # A workspace is often a repository, and the store holds prompts and findings.
        if not (ignore := workspace.state / ".gitignore").exists():
            write_atomically(ignore, "*\n")
        write_atomically(workspace.state / "format", f"{FORMAT_VERSION}\n")


def _found(workspace: Workspace) -> str | None:
    try:
        return (workspace.state / "format").read_text("utf-8-sig", "replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return None
