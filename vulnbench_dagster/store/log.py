"""The log: a folder of entries, each a folder of Parquet files that appears whole or not at all."""

import os
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import sync
from vulnbench_dagster.store.format import check_format, claim_format
from vulnbench_dagster.store.parquet import Rows, read_rows, write_rows
from vulnbench_dagster.store.schema import Relation


@dataclass(frozen=True, slots=True)
class Entry:
    """Named `<time>.<kind>.<series>.<id>`. In one series, a later entry supersedes an earlier one."""

    log: Path
    name: str

    @property
    def series(self) -> str:
        return self.name.split(".")[2]

    def file(self, relation: Relation) -> Path:
        return self.log / self.name / f"{relation.name}.parquet"

    def read(self, relation: Relation) -> list[dict[str, Any]]:
        return read_rows(relation, self.file(relation)) if self.file(relation).exists() else []


def append(
    workspace: Workspace, kind: str, series: str, tables: Iterable[Rows], id: str | None = None
) -> Entry:
    """`series` and `id` are hashes, never users' text."""
    claim_format(workspace)
    draft = workspace.folder("drafts") / new_id()
    draft.mkdir()
    try:
        for rows in tables:
            if rows.items:
                write_rows(rows, path := draft / f"{rows.relation.name}.parquet")
                sync(path)
        sync(draft)
        entry = Entry(workspace.folder("log"), f"{time.time_ns()}.{kind}.{series}.{id or draft.name}")
        draft.rename(entry.log / entry.name)
        sync(entry.log)
        return entry
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def entries(workspace: Workspace, kind: str = "", series: str = "", id: str = "") -> list[Entry]:
    """Oldest first."""
    check_format(workspace)
    log = workspace.state / "log"
    names = os.listdir(log) if log.is_dir() else []  # noqa: PTH208 (a Path for each name is slow)
    for part in filter(None, [kind, series, id]):
        names = [name for name in names if f".{part}" in name]
    fields = ((name, name.split(".")) for name in sorted(names))
    return [
        Entry(log, name)
        for name, parts in fields
        if len(parts) == 4 and parts[0].isdigit() and kind in ("", parts[1]) and series in ("", parts[2])
    ]
