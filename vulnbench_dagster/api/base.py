"""What every use case starts from."""

from collections.abc import Sequence
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.secrets import Keys

Names = Sequence[str]
Place = str | Path


class Handle:
    """A workspace's folders, with the caller's keys and a place to tell of progress."""

    def __init__(
        self,
        path: Place | None = None,
        *,
        keys: dict[str, str] | None = None,
        progress: Progress | None = None,
    ) -> None:
        """`path` is `VULNBENCH_WORKSPACE` by default, else the current folder. The first run makes it.

        `keys` are secrets by the name of their variable. Any other is taken from the environment.
        """
        self.folders = Workspace.current() if path is None else Workspace(Path(path).expanduser().resolve())
        if self.folders.root.is_file():
            raise BadInput(f"A workspace is a folder, and {self.folders.root} is a file.")
        self.keys = Keys(keys)
        self.progress = progress or Progress()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folders.root)!r})"


def path_of(place: Place | None) -> Path | None:
    return None if place is None else Path(place).expanduser()
