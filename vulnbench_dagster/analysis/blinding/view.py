"""The blinded view of a source tree."""

import contextlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from vulnbench_dagster.analysis.blinding.declared import DeclaredHints
from vulnbench_dagster.analysis.blinding.layout import Layout
from vulnbench_dagster.analysis.blinding.pieces import pieces
from vulnbench_dagster.analysis.blinding.renamer import Renamer
from vulnbench_dagster.core.findings import Finding, UnitError
from vulnbench_dagster.core.source import MAX_SOURCE_BYTES, SourceFile, View, clip, read_source

# The check for hints and each condition read all files in turn, so a smaller cache would never be hit.
_CACHED_FILES = 50_000


class Blinding:
    """How one target is disguised, whichever of its files are examined."""

    def __init__(
        self, root: Path, files: Collection[str], case_ids: Collection[str], categories: Collection[str]
    ) -> None:
        self.root = root
        self.layout = Layout(root.name, files, case_ids, categories)
        self.renamer = Renamer(self.layout, DeclaredHints(root, files))
        self.shown_paths = {path: self.layout.shown(path) for path in files}
        self.real_paths = {shown: path for path, shown in self.shown_paths.items()}
        self.text_of = lru_cache(_CACHED_FILES)(self._text_of)

    def view(self, files: Iterable[str]) -> "BlindView":
        # In the order of the aliases: that of the real names groups the files by category.
        return BlindView(self.root, tuple(sorted(self.shown_paths[path] for path in files)), self)

    def without_comments_of(self, real_path: str, snippet: str) -> str:
        """A report made on the real source quotes it, comments and all."""
        with contextlib.suppress(UnitError):
            for kind, part in pieces(read_source(self.root, real_path).text, real_path):
                if kind in ("comment", "docstring"):
                    for line in part.split("\n"):
                        if any(map(str.isalpha, line)):
                            snippet = snippet.replace(line.strip(), "")
        return snippet

    def _text_of(self, real_path: str) -> str:
        return self.renamer.source(read_source(self.root, real_path).text, real_path)


@dataclass(frozen=True)
class BlindView(View):
    blinding: Blinding = field(compare=False, repr=False)

    def read(self, path: str, cap: int = MAX_SOURCE_BYTES) -> SourceFile:
        self.check_readable(path)
        if path not in self.blinding.real_paths:
            raise UnitError("skipped", "not a file of the target")
        text = self.blinding.text_of(self.blinding.real_paths[path])
        head = clip(text, cap)
        return SourceFile(path, head, cap if head != text else None)

    def conceal(self, finding: Finding) -> Finding:
        renamer = self.blinding.renamer
        if finding.file and finding.evidence:
            finding = replace(
                finding, evidence=self.blinding.without_comments_of(finding.file, finding.evidence)
            )
        finding = _mapped(_moved(finding, self.conceal_unit), self.conceal_unit, "unit")
        finding = _mapped(finding, renamer.code, "contract", "function")
        finding = _mapped(finding, renamer.text, "url", "parameter", "case_id", "evidence")
        return _mapped(finding, renamer.prose, "location", "title", "message")

    def reveal(self, finding: Finding) -> Finding:
        finding = _mapped(_moved(finding, self.reveal_unit), self.reveal_unit, "unit")
        texts = ("contract", "function", "url", "parameter", "case_id", "location", "title", "message")
        return _mapped(finding, self.blinding.layout.aliases.restore, *texts, "evidence")

    def conceal_unit(self, unit: str) -> str:
        """A unit is a file, or an endpoint."""
        return self.blinding.shown_paths.get(unit) or self.blinding.renamer.text(unit)

    def reveal_unit(self, unit: str) -> str:
        return self.blinding.real_paths.get(unit) or self.blinding.layout.aliases.restore(unit)


def _moved(finding: Finding, rename: Callable[[str], str]) -> Finding:
    """Renames its file, also where its own words cite the path."""
    if not finding.file:
        return finding
    old, new = finding.file, rename(finding.file)
    finding = finding.with_flow_in(rename)
    return _mapped(finding, lambda text: text.replace(old, new), "file", "location", "title", "message")


def _mapped(finding: Finding, change: Callable[[str], str], *names: str) -> Finding:
    changed = {name: change(value) for name in names if (value := getattr(finding, name))}
    return replace(finding, **changed) if changed else finding  # type: ignore[arg-type]
