"""Looks for hints in what a view shows."""

import contextlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from vulnbench_dagster.analysis.blinding.pieces import pieces
from vulnbench_dagster.analysis.blinding.vocabulary import hint_in
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.source import View

_WORD = re.compile(r"\w+(?:-\w+)*")
_COMMENT_OPENERS = ("//", "/*", "#", "<!--", '"""', "'''")


@dataclass(frozen=True, order=True)
class Leftover:
    file: str
    """The real path."""
    kind: str
    text: str


def leftovers(view: View, case_ids: Collection[str], categories: Collection[str]) -> list[Leftover]:
    """Takes the labels as they are, and none of blinding's decisions about which names to hide."""
    # An id such as `token` is also an ordinary word.
    numbered = {case for case in case_ids if not (case.isalpha() or case.isdigit())}
    folders = re.compile(rf"({'|'.join(map(re.escape, categories))})-\d+")
    known: dict[str, list[tuple[str, str]]] = {}

    def hints(chunk: str) -> Iterator[tuple[str, str]]:
        for word in _WORD.findall(chunk):
            if not numbered.isdisjoint({word, word.partition("_")[0]}):
                yield "case id", word
            elif folders.fullmatch(word):
                yield "category", word
            elif hint_in(word) == "jargon":
                yield "name of a bug", word

    found = set()
    for path in view.files:
        text = ""
        with contextlib.suppress(UnitError):  # such a file is never shown
            text = view.read(path).text
        here = [("comment", part[:60]) for part in _comments(text, path)]
        for chunk in {path, *text.split()}:
            if chunk not in known:
                known[chunk] = list(hints(chunk))
            here += known[chunk]
        found |= {Leftover(view.reveal_unit(path), *hint) for hint in here}
    return sorted(found)


def _comments(text: str, path: str) -> list[str]:
    if not any(opener in text for opener in _COMMENT_OPENERS):
        return []
    return [part for kind, part in pieces(text, path) if kind in ("comment", "docstring") and part.strip()]
