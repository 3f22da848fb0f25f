"""The log: a folder of entries, each a folder of Parquet files that appears whole or not at all."""

import os
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import sync
from vulnbench_dagster.store.format import check_format, claim_format
from vulnbench_dagster.store.parquet import Rows, read_rows, write_rows
from vulnbench_dagster.store.schema import Relation

ABRIDGED = "abridged"
_SETTLED_SECONDS = 2.5


@dataclass(frozen=True, slots=True)
class Entry:
    """Named `<time>.<kind>.<series>.<id>`. In one series, a later entry supersedes an earlier one."""

    log: Path
    name: str

    @property
    def time(self) -> int:
        return int(self.name.split(".")[0])

    @property
    def kind(self) -> str:
        return self.name.split(".")[1]

    @property
    def series(self) -> str:
        return self.name.split(".")[2]

    @property
    def id(self) -> str:
        return self.name.split(".")[3]

    @property
    def path(self) -> Path:
        return self.log / self.name

    @property
    def is_abridged(self) -> bool:
        """It came in a bundle that left its free text out."""
        return (self.path / ABRIDGED).exists()

    def file(self, relation: Relation) -> Path:
        return self.path / f"{relation.name}.parquet"

    def read(self, relation: Relation) -> list[dict[str, Any]]:
        if self.file(relation).exists():
            return read_rows(relation, self.file(relation))
        if not self.path.exists():  # its findings must not read as none
            raise VulnbenchError(f"The {self.kind} {self.id} was forgotten while it was being read.")
        return []


_SEEN: dict[tuple[Path, str, str], Entry] = {}


def append(
    workspace: Workspace, kind: str, series: str, tables: Iterable[Rows], id: str | None = None
) -> Entry:
    """`series` and `id` are hashes, never users' text."""
    with drafting(workspace) as draft:
        write_tables(draft, tables)
        return enter(workspace, draft, f"{time.time_ns()}.{kind}.{series}.{id or draft.name}")


@contextmanager
def drafting(workspace: Workspace) -> Iterator[Path]:
    """An empty folder beside the log. What is still in it at the end is thrown away."""
    from vulnbench_dagster.core.locks import hold_store  # `sql` starts without filelock

    claim_format(workspace)
    with hold_store(workspace.folder("locks")):
        draft = workspace.folder("drafts", new_id())
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def write_tables(draft: Path, tables: Iterable[Rows]) -> None:
    for rows in tables:
        if rows.items:
            write_rows(rows, path := draft / f"{rows.relation.name}.parquet")
            sync(path)


def enter(workspace: Workspace, draft: Path, name: str) -> Entry:
    sync(draft)
    entry = Entry(workspace.folder("log"), name)
    draft.rename(entry.path)
    sync(entry.log)
    return entry


def discard(workspace: Workspace, path: Path) -> None:
    """Removes an entry, or another file or folder of the store. A kill leaves it whole or gone."""
    doomed = path.rename(workspace.folder("drafts") / new_id())
    sync(path.parent)
    if doomed.is_dir() and not doomed.is_symlink():
        shutil.rmtree(doomed)
    else:
        doomed.unlink()


def entries(workspace: Workspace, kind: str = "", series: str = "", id: str = "") -> list[Entry]:
    """Oldest first."""
    check_format(workspace)
    if not (log := workspace.state / "log").is_dir():
        return []
    status, part = log.stat(), id or series or kind
    # File times are coarse: a folder that has just changed can change again and keep its time.
    if time.time() - status.st_mtime < _SETTLED_SECONDS:
        found = _listed(log, part)
    else:
        found = _index(log, (status.st_mtime_ns, status.st_ctime_ns, status.st_nlink)).get(part, [])
    return [
        each
        for each in found
        if kind in ("", each.kind) and series in ("", each.series) and id in ("", each.id)
    ]


def some_entry(workspace: Workspace, kind: str, series: str) -> Entry | None:
    """Any of that series. While entries are being added, `entries` must list the log for each question."""
    key = workspace.state, kind, series
    if not ((known := _SEEN.get(key)) and known.path.exists()):
        if not (found := entries(workspace, kind, series)):
            return None
        known = _SEEN[key] = found[0]
    return known


@lru_cache(maxsize=2)
def _index(log: Path, _version: object) -> dict[str, list[Entry]]:
    """By kind, by series and by id, so that a look-up does not grow with the log."""
    index = defaultdict(list)
    for entry in _listed(log):
        for part in {"", *entry.name.split(".")[1:]}:
            index[part].append(entry)
    return index


def entry_names(workspace: Workspace) -> list[str]:
    """Oldest first. It is several times quicker than `entries`."""
    check_format(workspace)
    return _names(log) if (log := workspace.state / "log").is_dir() else []


def _listed(log: Path, part: str = "") -> list[Entry]:
    return [Entry(log, name) for name in _names(log, part)]


def _names(log: Path, part: str = "") -> list[str]:
    names = sorted(name for name in os.listdir(log) if part in name)  # noqa: PTH208 (a Path for each is slow)
    return [name for name in names if name.count(".") == 3 and name.partition(".")[0].isdigit()]
