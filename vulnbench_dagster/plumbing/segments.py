"""Files of lines that only grow, and are compressed when they are finished.

A segment `x.jsonl` that is sealed becomes `x.jsonl.gz`. Readers go on using its first name, and the places
and the size of its plain text, so sealing changes nothing for a process that is reading it.
"""

import gzip
import os
import zlib
from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from vulnbench_dagster.plumbing.files import sync, write_atomically

_SEALED = ".gz"


def segments(folder: Path, pattern: str = "*.jsonl") -> list[Path]:
    # In this order, so that one which is sealed meanwhile is not missed.
    plain = set(folder.glob(pattern))
    return sorted(plain | {path.with_suffix("") for path in folder.glob(pattern + _SEALED)})


def size_of(segment: Path) -> int:
    try:
        return segment.stat().st_size
    except FileNotFoundError:
        with _sealed(segment).open("rb") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - 4))  # gzip ends with the plain size
            return int.from_bytes(stream.read(), "little")


def open_segment(segment: Path) -> BinaryIO:
    try:
        return segment.open("rb")
    except FileNotFoundError:
        status = (path := _sealed(segment)).stat()
        return BytesIO(_unpacked(path, status.st_ino, status.st_mtime_ns))


def whole_lines(segment: Path, offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each finished line from `offset` on, with the place where it starts."""
    with open_segment(segment) as stream:
        stream.seek(offset)
        for line in stream:
            if line.endswith(b"\n"):
                yield offset, line
                offset += len(line)


def seal(segment: Path, drafts: Path) -> None:
    """Only its writer may, since nothing can be added afterwards."""
    _replace(_sealed(segment), gzip.compress(segment.read_bytes(), 4), drafts)
    segment.unlink()


def rewrite(segment: Path, content: bytes, drafts: Path) -> None:
    if _sealed(segment).exists():
        _replace(_sealed(segment), gzip.compress(content), drafts)
        segment.unlink(missing_ok=True)  # a kill while it was sealed leaves both
    else:
        _replace(segment, content, drafts)


def _sealed(segment: Path) -> Path:
    return segment.with_name(segment.name + _SEALED)


@lru_cache(maxsize=32)
def _unpacked(path: Path, *version: int) -> bytes:
    """One that is damaged has no lines."""
    try:
        return gzip.decompress(path.read_bytes())
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return b""


def _replace(path: Path, content: bytes, drafts: Path) -> None:
    write_atomically(path, content, drafts)
    sync(path.parent)
