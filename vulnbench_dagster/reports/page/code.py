"""The source code that the report shows beside a mistake."""

from collections.abc import Iterable
from dataclasses import dataclass

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.source import read_source
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.corpus import Corpus, load_corpus
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.places.roots import line_up

MOST_LINES = 400
_CONTEXT = 6
_MOST_MARKED = 20
_WIDEST = 300


@dataclass(frozen=True)
class Listing:
    path: str
    first: int
    lines: list[str]
    marked: range


class Code:
    """A target's source as it is today. Only files that its corpus lists are ever read."""

    def __init__(self, workspace: Workspace, target: str) -> None:
        self._corpus: Corpus | None = None
        self._problem = "The target has no source folder, so no code is shown. Give one with --source."
        self._lines: dict[str, list[str]] = {}
        try:
            self._corpus = load_corpus(find_target(workspace, target), workspace)
        except BadInput:
            self._problem = (
                "The target's source or labels are no longer where they were, so no code is shown."
            )

    @property
    def caveat(self) -> str | None:
        return None if self._corpus and self._corpus.root else self._problem

    def files_of(self, reported: Iterable[str]) -> dict[str, str]:
        return line_up(reported, self._corpus.all_files) if self._corpus else {}

    def file_of_label(self, label_id: str) -> str | None:
        return self._corpus.placed.get(label_id) if self._corpus else None

    def listing(self, path: str, line: int | None, end_line: int | None) -> Listing | None:
        """Around the lines. With no line to go by, the file from its start."""
        lines = self._read(path)
        if not lines:
            return None
        if not line or line > len(lines):
            return Listing(path, 1, lines[:MOST_LINES], range(0))
        last = min(max(end_line or line, line), line + _MOST_MARKED)
        first = max(line - _CONTEXT, 1)
        return Listing(path, first, lines[first - 1 : last + _CONTEXT], range(line, last + 1))

    def _read(self, path: str) -> list[str]:
        if path not in self._lines and self._corpus and self._corpus.root and path in self._corpus.all_files:
            try:
                lines = read_source(self._corpus.root, path).lines
            except UnitError:
                lines = []
            self._lines[path] = [line[:_WIDEST] + "…" * (len(line) > _WIDEST) for line in lines]
        return self._lines.get(path, [])
