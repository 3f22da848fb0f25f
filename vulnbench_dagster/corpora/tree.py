"""Lists and hashes the files of a source folder."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.source import read_source
from vulnbench_dagster.core.targets import Target

_NOT_SOURCE = ("node_modules", "__pycache__", "__MACOSX")
_SETTLED_SECONDS = 2.5


def list_files(root: Path) -> list[str]:
    """Every file, in name order, but for hidden ones and `node_modules`. No folder link is followed."""
    if not root.is_dir():
        raise BadInput(
            f"The source folder {root} {'is not a folder' if root.exists() else 'does not exist'}."
        )
    try:
        # A name that is not UTF-8 could be neither sent nor stored.
        return sorted({os.fsencode(path).decode(errors="replace") for path in _walk(root)})
    except OSError as error:
        raise BadInput(f"Cannot list {error.filename}: {error.strerror}.") from error


def is_wanted(target: Target, path: str) -> bool:
    if target.include and not any(fnmatchcase(path, pattern) for pattern in target.include):
        return False
    return not any(fnmatchcase(path, pattern) for pattern in target.exclude)


def content_hash(root: Path, path: str) -> str:
    """Of the text that a detector would read, so line endings do not count."""
    with suppress(OSError, ValueError):
        status = os.lstat(f"{root}/{path}")
        # File times are coarse: a file that has just changed can change again and keep its time.
        if stat.S_ISREG(status.st_mode) and time.time() - status.st_ctime > _SETTLED_SECONDS:
            return _remembered_hash(root, path, (status.st_ino, status.st_mtime_ns, status.st_ctime_ns))
    return _hash(root, path)


@lru_cache(maxsize=65_536)
def _remembered_hash(root: Path, path: str, _version: object) -> str:
    """A run hashes its source, and so does the look at the standings that follows it."""
    return _hash(root, path)


def _hash(root: Path, path: str) -> str:
    try:
        return fingerprint(read_source(root, path).text)
    except UnitError as error:
        return error.status


def _walk(root: Path) -> Iterator[str]:
    folders = [""]
    while folders:
        folder = folders.pop()
        with os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name in _NOT_SOURCE:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
                else:
                    yield folder + entry.name
