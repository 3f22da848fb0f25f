"""The names of the log's entries. A process lists the folder again only when another one has changed it.

A folder's time is too coarse to tell that, so each change also leaves a new mark in a file.
"""

import fcntl
import os
import re
import threading
from bisect import insort
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO

from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.store.entry import SUFFIX

_NAME = re.compile(rf"\d+(?:\.[^.]*){{3}}(?:{re.escape(SUFFIX)})?")
_CHANGING = b"."


class _Names:
    def __init__(self, log: Path, version: object) -> None:
        self.version = version
        self.all = sorted(filter(_NAME.fullmatch, os.listdir(log)))  # noqa: PTH208 (a Path for each is slow)

    @cached_property
    def by_part(self) -> dict[str, list[str]]:
        """By kind, by series and by id, so that a look-up does not grow with the log."""
        found = defaultdict(list)
        for name in self.all:
            for part in _parts(name):
                found[part].append(name)
        return found

    def add(self, name: str) -> None:
        for names in (*(self.by_part[part] for part in _parts(name)), self.all):
            insort(names, name)


class Listing:
    def __init__(self, state: Path) -> None:
        self.log = state / "log"
        self._mark = state / "locks" / "log-mark"
        self._known: _Names | None = None
        self._turn = threading.Lock()

    def names(self, part: str = "") -> list[str]:
        """Oldest first: all, or those with this kind, series or id."""
        with self._turn:
            if not self.log.is_dir():
                return []
            version = self._version()
            if not (self._known and self._known.version == version):
                self._known = _Names(self.log, version)
            return list(self._known.by_part.get(part, ()) if part else self._known.all)

    @contextmanager
    def changing(self, added: str | None = None) -> Iterator[None]:
        """Around each change to the folder, which is there already."""
        self._mark.parent.mkdir(exist_ok=True)
        with self._turn, open(self._mark, "r+b", 0, opener=_creating) as mark:
            fcntl.flock(mark, fcntl.LOCK_EX)
            known = self._known if self._known and self._known.version == self._version() else None
            self._known = None
            _note(mark, _CHANGING)
            yield
            _note(mark, new_id().encode())
            if known and added:
                known.add(added)
                known.version, self._known = self._version(), known

    def _version(self) -> object:
        """That of a change which has not ended, perhaps through a kill, equals no other."""
        try:
            mark = self._mark.read_bytes()
        except FileNotFoundError:
            mark = None
        if mark is not None and not mark.isalnum():
            return object()
        status = self.log.stat()
        return mark, status.st_mtime_ns, status.st_ctime_ns, status.st_nlink


@lru_cache(maxsize=4)
def listing_of(state: Path) -> Listing:
    return Listing(state)


def _parts(name: str) -> set[str]:
    return set(name.split(".")[1:4])


def _creating(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o666)


def _note(mark: IO[bytes], text: bytes) -> None:
    with suppress(OSError):  # on a full disk a new file stays empty, which reads as changing
        os.pwrite(mark.fileno(), text, 0)
