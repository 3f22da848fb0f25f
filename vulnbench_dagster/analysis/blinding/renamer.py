"""Hides hints in code, in strings and in a tool's prose, the same way in every file."""

import re
from bisect import bisect
from collections.abc import Container, Iterator

from vulnbench_dagster.analysis.blinding.aliases import CASE_PREFIX
from vulnbench_dagster.analysis.blinding.layout import Layout
from vulnbench_dagster.analysis.blinding.literals import Literals, literals_of
from vulnbench_dagster.analysis.blinding.pieces import Piece, without_comments
from vulnbench_dagster.analysis.blinding.vocabulary import (
    ALWAYS_OWNED,
    CAPTIONS,
    COLLECTIONS,
    PHRASES,
    hint_in,
    is_one_word,
    is_verdict,
)

_WORD = re.compile(r"\w+")
# What follows a backslash is an escape, and no part of the next word.
_TOKEN = re.compile(r"\\[nrt]|\w+(?:-\w+)*")
_BEFORE = re.compile(r"(?:([\w-]*)([./\\]))?\Z")
_AFTER = re.compile(r"(?:([./\\])([\w-]*))?")
_USED_AS_CODE = re.compile(r"\(|\.\w")
_ROUTE_START = re.compile(r"""(\A["']?|\.)/\Z""")
_OPENS_IMPORT = re.compile(r"""\b(from|import|require)\s*\(?\s*["']?\Z""")
_PYTHON_IMPORT = re.compile(r"^[ \t]*(?:from|import) (?:.*\([^)]*|.*)", re.MULTILINE)
_CONTEXT = 80
_ALONE = Literals()


class Renamer:
    def __init__(self, layout: Layout, declared: Container[str]) -> None:
        self.layout = layout
        self._aliases = layout.aliases
        self._declared = declared
        self._route = re.compile(rf"(?<![\w-])([\w-]+)/({layout.case_id.pattern})")
        self._dull: set[str] = set()

    def source(self, text: str, path: str) -> str:
        parts = without_comments(text, path)
        bare = "".join(part for _, part in parts)
        if captions := [found.span() for found in CAPTIONS.finditer(bare)]:
            parts = list(self._without_captions(parts, captions))
            bare = "".join(part for _, part in parts)
        suspects = self._suspects(bare)
        if not suspects:
            return bare
        modules = set(_WORD.findall(" ".join(_PYTHON_IMPORT.findall(bare)))) if path.endswith(".py") else ()
        literals = self._literals(parts, bare, suspects)
        shown: list[str] = []
        for kind, part in parts:
            if not any(map(part.__contains__, suspects)):
                shown.append(part)
            elif kind == "code":
                shown.append(self.code(part, frozenset(modules)))
            elif shown and _OPENS_IMPORT.search(shown[-1][-_CONTEXT:]) and self._is_package(part, path):
                shown.append(part)
            else:
                shown.append(self.text(part, literals))
        return "".join(shown)

    def code(self, code: str, modules: frozenset[str] = frozenset()) -> str:
        """`modules` are the names on the file's Python import lines."""

        def rename(found: re.Match[str]) -> str:
            name = found[0]
            if name in self._dull:
                return name
            if name in self.layout.hidden:
                parent, separator = _before(found)
                if (parent, name) in self.layout.neighbours or (
                    name in modules and not (parent and separator)
                ):
                    return self._aliases.of_name(name)
            return self._aliases.of_name(name) if self._owns(name) else self.layout.without_case_ids(name)

        return _WORD.sub(rename, code)

    def text(self, text: str, literals: Literals = _ALONE) -> str:
        """A string literal, markup or a URL."""
        if (word := text.strip("\"'")) in self.layout.levels:
            return text.replace(word, self._aliases.of_name(word))
        if word in self.layout.case_prefixes:
            return text.replace(word, CASE_PREFIX)
        return self._words(text, literals, keep_jargon=False)

    def prose(self, text: str) -> str:
        """What a tool says. Its name for the bug is its own verdict, and stays."""
        return self._words(text, _ALONE, keep_jargon=True)

    def _literals(self, parts: list[Piece], bare: str, suspects: list[str]) -> Literals:
        verdicts = set(filter(is_verdict, suspects))
        if not (verdicts or any(phrase.search(bare) for phrase in PHRASES)):
            return _ALONE
        code = " ".join(part for kind, part in parts if kind == "code")
        names = verdicts.intersection(_WORD.findall(code)) if any(map(code.__contains__, verdicts)) else ()
        return literals_of(bare, frozenset(name for name in names if not self._owns(name)))

    def _without_captions(self, parts: list[Piece], spans: list[tuple[int, int]]) -> Iterator[Piece]:
        place = 0
        for kind, part in parts:
            words, after = part.strip("\"'"), bisect(spans, (place, place))
            if kind == "text" and words and "\n" not in words and after and place < spans[after - 1][1]:
                yield kind, part.replace(words, self._aliases.of_name(words))
            else:
                yield kind, part
            place += len(part)

    def _words(self, text: str, literals: Literals, *, keep_jargon: bool) -> str:
        def hidden(found: re.Match[str]) -> str:
            return literals.hidden(found[0], self._aliases.of_name, lambda part: self.text(part, literals))

        def reroute(found: re.Match[str]) -> str:
            return (
                self._aliases.of_route(found[1], found[2]) if self.layout.is_category(found[1]) else found[0]
            )

        def rename(found: re.Match[str]) -> str:
            name = found[0]
            is_code = keep_jargon and _USED_AS_CODE.match(found.string, found.end()) and self._owns(name)
            if is_code or self._is_path_part(found) or self._tells_in_text(name, keep_jargon):
                return self._aliases.of_name(name)
            if not keep_jargon and literals.gives_verdict(found):
                return hidden(found)
            return self.layout.without_case_ids(name)

        text = self._route.sub(reroute, text)
        for phrase in () if keep_jargon else PHRASES:
            text = phrase.sub(hidden, text)
        return _TOKEN.sub(rename, text)

    def _suspects(self, text: str) -> list[str]:
        """The few words of a file that are worth a closer look."""
        suspects = [found for phrase in PHRASES for found in phrase.findall(text)]
        for chunk in set(text.split()) - self._dull:
            tokens = [token for token in _TOKEN.findall(chunk) if token not in self._dull]
            found_here = [token for token in tokens if any(map(self._is_suspect, {token, *token.split("-")}))]
            self._dull.update({chunk, *tokens} if not found_here else set(tokens) - set(found_here))
            suspects += found_here
        return list(set(suspects))

    def _is_suspect(self, name: str) -> bool:
        layout = self.layout
        return bool(
            name in layout.hidden
            or name in layout.case_prefixes
            or name in COLLECTIONS
            or layout.case_id.search(name)
            or hint_in(name)
        )

    def _owns(self, name: str) -> bool:
        """Whether an identifier is a hint that the target, and no library, has named."""
        if ALWAYS_OWNED.fullmatch(name):
            return True
        is_plain = is_one_word(name) and name.islower()
        hint = hint_in(name)
        if name in self.layout.hidden and not is_plain and self.layout.tells(name):
            return True
        return bool(hint) and not (is_plain and hint == "shared") and name in self._declared

    def _tells_in_text(self, name: str, keep_jargon: bool) -> bool:
        if hint_in(name) == "jargon" and not keep_jargon:
            return True
        if name.lower() == "impossible":
            return bool(self.layout.levels)
        if "-" in name:
            return bool(hint_in(name)) and not self.layout.hidden.isdisjoint({name, name.partition("-")[0]})
        return not is_one_word(name) and self._owns(name)

    def _is_path_part(self, found: re.Match[str]) -> bool:
        name, layout = found[0], self.layout
        parent, opener = _before(found)
        after = _AFTER.match(found.string, found.end())
        assert after is not None
        closer, child = after.groups()
        if (parent, name) in layout.neighbours or (name, child) in layout.neighbours:
            return name in layout.hidden
        if "/" not in (opener, closer) or layout.case_id.fullmatch(name):
            return False
        starts_route = _ROUTE_START.search(found.string[max(0, found.start() - _CONTEXT) : found.start()])
        return bool(hint_in(name) or parent in COLLECTIONS or (starts_route and name in layout.hidden))

    def _is_package(self, specifier: str, path: str) -> bool:
        """Whether an import names a library. PHP includes only files."""
        first = specifier.strip("\"'").partition("/")[0]
        return not (path.endswith(".php") or "." in first or first in self.layout.top_level)


def _before(found: re.Match[str]) -> tuple[str, str]:
    """The name and the separator that lead up to a word, or empty strings."""
    start = found.start()
    if not start or found.string[start - 1] not in "./\\":
        return "", ""
    lead = _BEFORE.search(found.string, max(0, start - _CONTEXT), start)
    assert lead is not None
    return lead[1], lead[2]
