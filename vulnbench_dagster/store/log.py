"""The log: a folder of entries, each of which appears whole or not at all."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import sync
from vulnbench_dagster.store.entry import SUFFIX, Entry, content_of
from vulnbench_dagster.store.format import check_format, claim_format
from vulnbench_dagster.store.listing import listing_of
from vulnbench_dagster.store.rows import Rows


def append(
    workspace: Workspace, kind: str, series: str, tables: Iterable[Rows], id: str | None = None
) -> Entry:
    """`series` and `id` are hashes, never users' text."""
    content = content_of(tables)
    return enter(workspace, f"{time.time_ns()}.{kind}.{series}.{id or new_id()}", content)


def enter(workspace: Workspace, stem: str, content: bytes) -> Entry:
    with drafting(workspace) as draft:
        draft.write_bytes(content)
        sync(draft)
        entry = Entry(workspace.folder("log"), stem + SUFFIX)
        with listing_of(workspace.state).changing(entry.name):
            draft.rename(entry.path)
        sync(entry.log)
        return entry


@contextmanager
def drafting(workspace: Workspace) -> Iterator[Path]:
    """A free path beside the log. What is still there at the end is thrown away."""
    from vulnbench_dagster.core.locks import hold_store  # `sql` starts without filelock

    claim_format(workspace)
    with hold_store(workspace.folder("locks")):
        draft = workspace.folder("drafts") / new_id()
        try:
            yield draft
        finally:
            _remove(draft)


def discard(workspace: Workspace, path: Path) -> None:
    """Removes an entry, or another file or folder of the store. A kill leaves it whole or gone."""
    listing = listing_of(workspace.state)
    with listing.changing() if path.parent == listing.log else nullcontext():
        doomed = path.rename(workspace.folder("drafts") / new_id())
    sync(path.parent)
    _remove(doomed)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def entries(workspace: Workspace, kind: str = "", series: str = "", id: str = "") -> list[Entry]:
    """Oldest first."""
    check_format(workspace)
    listing = listing_of(workspace.state)
    found = (Entry(listing.log, name) for name in listing.names(id or series or kind))
    return [
        each
        for each in found
        if kind in ("", each.kind) and (not series or series == each.series) and (not id or id == each.id)
    ]


def entry_names(workspace: Workspace) -> list[str]:
    """Oldest first. It is several times quicker than `entries`."""
    check_format(workspace)
    return listing_of(workspace.state).names()
