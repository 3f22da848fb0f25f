"""The last look at the standings. It is no part of the record: the next look replaces it.

It names the files that it rests on, so that `sql` can tell without the engine whether it still holds.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import write_atomically
from vulnbench_dagster.store.log import entry_names

_FILE = "standings.json"


@dataclass(frozen=True)
class Look:
    stale: dict[str, str] = field(default_factory=dict)
    """Why a scorecard is stale, by its id."""
    standings: list[dict[str, Any]] | None = None
    """The rows of that relation. None when nothing was ranked."""
    watched: list[str] = field(default_factory=list)
    stamp: str = ""

    def holds(self, workspace: Workspace) -> bool:
        return self.stamp == _stamp(workspace, self.watched)


def last_look(workspace: Workspace) -> Look:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return Look(**json.loads((workspace.state / _FILE).read_bytes()))
    return Look()


def save_look(
    workspace: Workspace, stale: dict[str, str], watched: list[str], standings: list[dict[str, Any]] | None
) -> None:
    look, before = Look(stale, standings, watched, _stamp(workspace, watched)), last_look(workspace)
    if look != before and (standings is not None or look.stamp != before.stamp):
        with suppress(PermissionError):  # a workspace that can only be read
            write_atomically(workspace.state / _FILE, json.dumps(vars(look)))


def drop_look(workspace: Workspace) -> None:
    (workspace.state / _FILE).unlink(missing_ok=True)


def _stamp(workspace: Workspace, watched: Iterable[str]) -> str:
    return fingerprint(entry_names(workspace), list(map(_changed, watched)))


def _changed(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 (a Path for each name is slow)
        return status.st_mtime_ns, status.st_size
    return None
