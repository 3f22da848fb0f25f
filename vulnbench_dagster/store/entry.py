"""One entry of the log, and its file.

The file holds lines of JSON, compressed with gzip: a heading that names the relations, then the `Columns` of
each. An entry of format 1 or 2, or of a bundle, is a folder with a Parquet file for each relation.
"""

import gzip
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.store.rows import Columns, Rows, as_columns, as_dicts
from vulnbench_dagster.store.schema import Relation

SUFFIX = ".jsonl.gz"
ABRIDGED = "abridged"
"""The empty file that marks a folder as such."""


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
    def stem(self) -> str:
        return self.name.removesuffix(SUFFIX)

    @property
    def path(self) -> Path:
        return self.log / self.name

    @property
    def is_folder(self) -> bool:
        return not self.name.endswith(SUFFIX)

    @property
    def is_abridged(self) -> bool:
        """It came in a bundle that left its free text out."""
        return (self.path / ABRIDGED).exists() if self.is_folder else self._unpacked()[0]

    def read(self, relation: Relation) -> list[dict[str, Any]]:
        if not self.is_folder:
            line = self.lines().get(relation.name)
            return as_dicts(relation, columns_in(line)) if line else []
        if (file := self.path / f"{relation.name}.parquet").exists():
            from vulnbench_dagster.store.parquet import read_rows  # polars is slow to import

            return read_rows(relation, file)
        if not self.path.exists():
            raise self._forgotten()
        return []

    def lines(self) -> dict[str, bytes]:
        """All that its file holds, by relation."""
        return self._unpacked()[1]

    def _unpacked(self) -> tuple[bool, dict[str, bytes]]:
        try:
            first, *lines = gzip.decompress(self.path.read_bytes()).split(b"\n")
            heading = json.loads(first)
            return heading["abridged"], dict(zip(heading["relations"], lines, strict=True))
        except FileNotFoundError:
            raise self._forgotten() from None
        except (EOFError, gzip.BadGzipFile, zlib.error, ValueError) as error:
            raise VulnbenchError(f"The log file {self.path} is damaged: {error}") from error

    def _forgotten(self) -> VulnbenchError:
        """Its findings must not read as none."""
        return VulnbenchError(f"The {self.kind} {self.id} was forgotten while it was being read.")


def columns_in(line: bytes) -> Columns:
    return Columns(**json.loads(line))


def content_of(tables: Iterable[Rows], *, abridged: bool = False) -> bytes:
    filled = {rows.relation.name: vars(as_columns(rows)) for rows in tables if rows.items}
    values = [{"abridged": abridged, "relations": list(filled)}, *filled.values()]
    text = "\n".join(json.dumps(value, ensure_ascii=False, separators=(",", ":")) for value in values)
    return gzip.compress(text.encode(errors="replace"), 3)  # a report may hold half a surrogate pair
