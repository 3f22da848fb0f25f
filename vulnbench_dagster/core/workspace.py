"""Where a workspace keeps what users declare and what runs produce."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from vulnbench_dagster.core.errors import BadInput

if TYPE_CHECKING:
    from filelock import BaseFileLock

BUNDLED = Path(__file__).parent.parent / "bundled"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def current(cls) -> "Workspace":
        root = Path(os.environ.get("VULNBENCH_WORKSPACE") or ".").expanduser().resolve()
        if root.is_file():
            raise BadInput(f"VULNBENCH_WORKSPACE must name a folder, and {root} is a file.")
        if not root.is_dir():  # a mistyped one would start empty, and buy every call again
            raise BadInput(
                f"VULNBENCH_WORKSPACE must name a folder, and {root} does not exist. "
                "Check the spelling, or make the folder to start a new workspace."
            )
        return cls(root)

    @property
    def partitions(self) -> Path:
        return self.root / "partitions"

    @property
    def resources(self) -> Path:
        return self.root / "resources"

    @property
    def plugins(self) -> Path:
        return self.resources / "plugins"

    @property
    def assets(self) -> Path:
        return self.root / "assets"

    @cached_property
    def state(self) -> Path:
        return self.root / ".vulnbench"

    @property
    def database(self) -> Path:
        return self.root / "vulnbench.duckdb"

    def locate(self, name: str) -> Path:
        """A file that a knob names: from the current folder if it is there, else from the workspace."""
        path = Path(name).expanduser()
        return path.absolute() if path.exists() else self.root / path

    def folder(self, *names: str) -> Path:
        """A folder of the state, made on first use."""
        path = self.state.joinpath(*names)
        path.mkdir(parents=True, exist_ok=True)
        return path

    def lock(self, name: str) -> "BaseFileLock":
        """A lock between processes. The system frees it when its holder dies."""
        from vulnbench_dagster.core.locks import WorkLock

        return WorkLock(self.folder("locks") / f"{name}.lock")
