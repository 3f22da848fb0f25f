"""Locks between processes. The system frees each when its holder dies.

Work holds a lock of its own, and with it a share in the whole store. Whatever removes things from the
store holds the whole of it, so it never meets work that is half done.
"""

import fcntl
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from filelock import FileLock


def hold_store(locks: Path, *, alone: bool = False, on_wait: Callable[[], None] = lambda: None) -> IO[bytes]:
    """Held until the file is closed."""
    file, mode = (locks / "whole-store").open("ab"), fcntl.LOCK_EX if alone else fcntl.LOCK_SH
    try:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(file, mode)
    except BaseException:
        file.close()
        raise
    return file


class WorkLock(FileLock):
    def __init__(self, lock_file: Path) -> None:
        self._shares: list[IO[bytes]] = []
        super().__init__(lock_file)

    def acquire(self, *arguments: Any, **keywords: Any) -> Any:
        share = hold_store(Path(self.lock_file).parent)
        try:
            held = super().acquire(*arguments, **keywords)
        except BaseException:
            share.close()
            raise
        self._shares.append(share)
        return held

    def release(self, force: bool = False) -> None:
        super().release(force)
        if self._shares:
            self._shares.pop().close()
