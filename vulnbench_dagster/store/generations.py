"""Generations of the database. `vulnbench.duckdb` links to the newest, so no reader blocks a writer."""

import fcntl
import json
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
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
    return _generation(workspace.database.resolve()) if workspace.database.is_symlink() else None


def spare_generation(workspace: Workspace) -> Generation | None:
    """The one that the next switch would delete."""
    earlier = _earlier(workspace)
    return _generation(earlier[1 - KEPT] / "vulnbench.duckdb") if len(earlier) >= KEPT - 1 else None


def take_over(spare: Generation, path: Path) -> bool:
    """Moves its file to `path`, to be written in place. False where anyone may still be reading it."""
    if sys.platform != "linux":
        return False
    try:
        spare.path.with_suffix(".json").unlink()
        spare.path.rename(path)
        with path.open("r+b") as file:
            # Linux leases a file only if nobody else has it open. Its usual signal would end this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        if path.stat().st_nlink == 1:  # else a backup shares its bytes
            return True
    except OSError:
        pass
    path.unlink(missing_ok=True)
    return False


def new_path(workspace: Workspace) -> Path:
    return workspace.folder("generations", str(time.time_ns())) / "vulnbench.duckdb"


def switch_to(workspace: Workspace, generation: Generation) -> None:
    path = generation.path
    sync(path)
    record = vars(generation) | {"path": None, "contents": vars(generation.contents), "stamp": _stamp(path)}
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
    kept = {workspace.database.resolve().parent, *_earlier(workspace)[1 - KEPT :]}
    return [folder for folder in workspace.folder("generations").iterdir() if folder not in kept]


def _earlier(workspace: Workspace) -> list[Path]:
    """The folders of finished generations other than the current one, oldest first."""
    finished = {record.parent for record in workspace.folder("generations").glob("*/vulnbench.json")}
    return sorted(finished - {workspace.database.resolve().parent})


def _generation(path: Path) -> Generation | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads(path.with_suffix(".json").read_text())
        if record["stamp"] == _stamp(path):
            return Generation(path, Contents(**record["contents"]), record["journal_read"], record["errors"])
    return None


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
