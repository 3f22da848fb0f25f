"""Finds a name's definitions and uses in a whole project."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from vulnbench_dagster.analysis.languages import grammar_of
from vulnbench_dagster.analysis.symbols.imports import Paths
from vulnbench_dagster.analysis.symbols.outline import Definition, Outline, outline_of
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.source import SourceFile

_CACHED_OUTLINES = 1000


@dataclass(frozen=True)
class Use:
    path: str
    line: int


class SymbolIndex:
    """Searches only `paths`, and reads only through `read`. A file is parsed when a question needs it."""

    def __init__(self, paths: Collection[str], read: Callable[[str], SourceFile]) -> None:
        self.files, self._read = sorted(paths), read
        self.paths = Paths(paths)
        self.outline = lru_cache(_CACHED_OUTLINES)(self._outline)

    def definitions(self, name: str, also: Sequence[str] = ()) -> list[Definition]:
        """`also` names files to look in first, beyond those of the index."""
        return [
            each
            for path in (*also, *self.holding(name))
            for each in self.outline(path).definitions
            if each.name == name
        ]

    def uses(self, name: str, also: Sequence[str] = ()) -> list[Use]:
        """In code: not in a comment, a string or an import."""
        found = (
            Use(path, each.line)
            for path in (*also, *self.holding(name))
            for each in self.outline(path).names
            if each.text == name
        )
        return list(dict.fromkeys(found))

    def holding(self, word: str) -> list[str]:
        """The parsed files in whose text a word stands."""
        return self._holders.get(word, [])

    def read(self, path: str) -> SourceFile:
        """A file that cannot be read is empty here. It costs its own unit, and no other."""
        try:
            return self._read(path)
        except UnitError:
            return SourceFile(path, "")

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders = defaultdict(list)
        for path in filter(grammar_of, self.files):
            for word in set(re.findall(r"\w+", self.read(path).text)):
                holders[word].append(path)
        return holders

    def _outline(self, path: str) -> Outline:
        return outline_of(self.read(path))
