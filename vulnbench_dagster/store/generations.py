"""Generations of the database. `vulnbench.duckdb` links to the newest, so no reader blocks a writer."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import sync, write_atomically

KEPT = 3


@dataclass(frozen=True, kw_only=True)
class Contents:
    """What a generation was built from."""

    schema: str
    entries: list[str] = field(default_factory=list)
    journal: dict[str, int] = field(default_factory=dict)
    """The size of each journal segment."""
    queries: dict[str, str] = field(default_factory=dict)
    """The SQL of each derived table."""
    prices: str = ""
    """Hash of the user's own prices, at which the calls were costed."""
    cells: list[dict[str, Any]] = field(default_factory=list)
    stale: dict[str, str] = field(default_factory=dict)
    standings: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Generation:
    path: Path
    contents: Contents
    journal_read: dict[str, int]
    """How far each segment was read: up to its last whole line."""
    errors: dict[str, str]
    """Why a derived table is missing, by its name."""


def current_generation(workspace: Workspace) -> Generation | None:
    """None when there is none, or when its file is no longer as it was written."""
    try:
        path = workspace.database.resolve()
        record = json.loads(path.with_suffix(".json").read_text())
        if workspace.database.is_symlink() and record["stamp"] == _stamp(path):
            return Generation(path, Contents(**record["contents"]), record["journal_read"], record["errors"])
    except (OSError, ValueError, LookupError, TypeError):
        pass
    return None


def new_path(workspace: Workspace) -> Path:
    return workspace.folder("generations", str(time.time_ns())) / "vulnbench.duckdb"


def switch_to(workspace: Workspace, generation: Generation) -> None:
    path = generation.path
    sync(path)
    record = asdict(generation) | {"path": None, "stamp": _stamp(path)}
    write_atomically(path.with_suffix(".json"), json.dumps(record))
    if workspace.database.exists() and not workspace.database.is_symlink():
        # Not ours, so it is kept.
        for foreign in workspace.root.glob(f"{workspace.database.name}*"):
            if foreign.suffix in (".duckdb", ".wal"):
                foreign.rename(workspace.folder("replaced", path.parent.name) / foreign.name)
    link = path.with_name(new_id())
    link.symlink_to(path.relative_to(workspace.root))
    link.replace(workspace.database)


def old_folders(workspace: Workspace) -> list[Path]:
    """Those that a crash left unfinished, and all but the newest few: a reader may be about to open one."""
    current = workspace.database.resolve().parent
    others = sorted(folder for folder in workspace.folder("generations").iterdir() if folder != current)
    finished = [folder for folder in others if (folder / "vulnbench.json").exists()]
    return [folder for folder in others if folder not in finished[1 - KEPT :]]


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
