"""The files that a model may consult. A path is only looked up among the view's names, never on disk."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import cache
from typing import Self

from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.source import SourceFile, View, read_source


class Repository:
    def __init__(self, view: View) -> None:
        from vulnbench_dagster.analysis.symbols.index import SymbolIndex

        self.view = view
        self._shared = view.readable - view.cases
        self._read = cache(view.read)
        self._paths = dict.fromkeys(sorted(self._shared))
        self.index = SymbolIndex(self._shared, self._read)
        self.own_case: tuple[str, ...] = ()
        """It is not in the index, which all units share."""

    def seen_from(self, unit: str) -> Self:
        """A case of a suite stands alone: its agent sees the helpers, and no other case."""
        seen = copy(self)
        if unit in self.view.cases:
            seen.own_case = (unit,)
            seen._paths = dict.fromkeys(sorted({*self._shared, unit}))
        return seen

    def read(self, path: str) -> SourceFile:
        if path not in self._paths:
            raise UnitError("skipped", "there is no such file in the project")
        return self._read(path)

    def under(self, folder: str) -> list[str]:
        """A file's own path gives that file."""
        return [path for path in self._paths if not folder or f"{path}/".startswith(f"{folder}/")]

    def files(self, folder: str = "") -> Iterator[SourceFile]:
        for path in self.under(folder):
            with suppress(UnitError):
                yield self.read(path)


def consulted(view: View) -> str:
    """Hashes what a model may consult beyond the files under review."""
    hashes = {}
    for path in set(view.others) - view.cases:
        with suppress(UnitError):
            hashes[path] = fingerprint(read_source(view.root, view.reveal_unit(path)).text)
    return fingerprint(hashes)
