"""What a stretch of code refers to in other places: definitions, entries of configuration, and files."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

from vulnbench_dagster.analysis.languages import grammar_of
from vulnbench_dagster.analysis.symbols.index import SymbolIndex
from vulnbench_dagster.analysis.symbols.outline import DEFAULT_EXPORT, Definition, Mention, Outline
from vulnbench_dagster.analysis.symbols.settings import KEYED, entries_of

_FILE_NAME = re.compile(r"(?:classpath:)?[./]*([\w./-]*\w\.[A-Za-z]\w*)")
_PLACEHOLDER = re.compile(r"\$\{([\w.-]+)")
_DOTTED_KEY = re.compile(r"[\w-]+(\.[\w-]+)+")
_IMPORT_DEPTH = 3
_MOST_NAMESAKES = 2


@dataclass(frozen=True)
class Stretch:
    outline: Outline
    first_line: int
    last_line: int

    @cached_property
    def names(self) -> list[Mention]:
        return self._within(self.outline.names)

    @cached_property
    def strings(self) -> list[str]:
        return list(dict.fromkeys(each.text for each in self._within(self.outline.strings)))

    @cached_property
    def members(self) -> frozenset[str]:
        """The names that may be a class's, also as `Owner.name`. A contract uses what it inherits bare."""
        is_bare = self.outline.grammar == "solidity"
        names = {each.text for each in self.names if is_bare or each.is_member or each.is_call}
        return frozenset(names).union(f"{a.text}.{b.text}" for a, b in pairwise(self.names) if b.is_member)

    def _within(self, mentions: Sequence[Mention]) -> list[Mention]:
        return [each for each in mentions if self.first_line <= each.line <= self.last_line]


class References:
    def __init__(self, index: SymbolIndex) -> None:
        self.index = index
        self._entries = cache(lambda path: entries_of(index.read(path)))
        self.implementations = cache(self._implementations)

    def definitions(self, code: Stretch) -> list[Definition]:
        """In the order of their first mention. A class's members are left to `members`."""
        outline = code.outline
        names = dict.fromkeys(each.text for each in code.names)
        own = [each for each in outline.definitions if each.name in names and self._is_in_scope(each, code)]
        found = [*own, *self._imported(outline, frozenset(names), code.members, _IMPORT_DEPTH)]
        unknown = names.keys() - {each.name for each in found}
        if outline.grammar == "java":
            found += [each for name in sorted(unknown) for each in self._java_class(name, outline)]
        elif outline.grammar == "php":
            # PHP's functions and classes are global, whichever file included them.
            called = {
                each.text
                for each in code.names
                if not each.is_member and (each.is_call or each.text[:1].isupper())
            }
            found += [each for name in sorted(unknown & called) for each in self._global(name)]
        order = {name: place for place, name in enumerate(names)}
        return sorted(dict.fromkeys(found), key=lambda each: order.get(each.name, len(order)))

    def members(self, owner: Definition, names: frozenset[str]) -> list[Definition]:
        """Those of a class that are called by one of `names`, and then its constructors."""
        own = [each for each in self.index.outline(owner.path).definitions if each.owner == owner]
        named = [each for each in own if each.name in names and not each.is_constructor]
        # A static member is called through its class, which tells it from a library's namesake.
        named = [
            each
            for each in named
            if f"{owner.name}.{each.name}" in names or " static " not in self._heading(each)
        ]
        return named + [each for each in own if each.is_constructor and owner.name in names]

    def settings(self, code: Stretch, keys: Sequence[str]) -> Iterator[tuple[str, set[int] | None]]:
        """Each file that the code names, with the lines of the entries among `keys`; None for all of it."""
        origin = code.outline.file.path
        named = [found[1] for text in code.strings if (found := _FILE_NAME.fullmatch(text))]
        meant = (self.index.paths.meant([name], origin) for name in named if not grammar_of(name))
        for path in dict.fromkeys(filter(None, meant)):
            entries = self._entries(path) if path.endswith(KEYED) else {}
            yield path, {line for key in keys for line in entries.get(key, ())} or None
        # A framework finds these keys in files that the code never names.
        implied = [key for text in code.strings for key in _PLACEHOLDER.findall(text)]
        implied += filter(_DOTTED_KEY.fullmatch, code.strings)
        for path in self._keyed if implied else ():
            if lines := {line for key in implied for line in self._entries(path).get(key, ())}:
                yield path, lines

    @cached_property
    def _keyed(self) -> list[str]:
        """Translations have dotted keys too, and decide nothing."""
        return [
            path
            for path in self.index.files
            if path.endswith(KEYED) and not re.search(r"i18n|locale|messages|(^|/)lang/", path)
        ]

    def _is_in_scope(self, definition: Definition, code: Stretch) -> bool:
        if definition.first_line <= code.first_line and code.last_line <= definition.last_line:
            return False
        owner = definition.owner
        return not owner or (owner.first_line <= code.last_line and code.first_line <= owner.last_line)

    def _imported(
        self, outline: Outline, names: frozenset[str], members: frozenset[str], depth: int
    ) -> Iterator[Definition]:
        for each in outline.imports:
            wanted = {old for new, old in each.names.items() if new in names}
            if each.module in names:
                wanted |= {DEFAULT_EXPORT, *members}
            if each.takes_all:
                wanted |= names
            if wanted and (path := self.index.paths.meant(each.paths, outline.file.path)):
                other = self.index.outline(path)
                found = [
                    each for each in other.definitions if each.name in wanted and _is_exported(each, other)
                ]
                yield from found
                # The file may only pass the name on.
                if depth and (missing := frozenset(wanted - {each.name for each in found})):
                    yield from self._imported(other, missing - {DEFAULT_EXPORT}, frozenset(), depth - 1)

    def _java_class(self, name: str, outline: Outline) -> Iterator[Definition]:
        """One of the same package, or of a package that the file names. Any other is a library's namesake."""
        for path in self.index.paths.called(f"{name}.java"):
            other = self.index.outline(path)
            package = re.search(r"^\s*package\s+([\w.]+)", other.file.text, re.MULTILINE)
            spelt = r"\s*\.\s*".join(package[1].split(".")) if package else None
            is_named = spelt and re.search(rf"\b{spelt}\s*\.\s*({name}\b|\*)", outline.file.text)
            if is_named or posixpath.dirname(path) == posixpath.dirname(outline.file.path):
                yield from (each for each in other.definitions if each.name == name and not each.owner)

    def _global(self, name: str) -> list[Definition]:
        found = [
            each
            for each in self.index.definitions(name)
            if not each.owner and each.kind != "value" and grammar_of(each.path) == "php"
        ]
        return found if len(found) <= _MOST_NAMESAKES else []

    def _implementations(self, interface: Definition) -> list[Definition]:
        if not re.search(rf"\b(interface|abstract class) {interface.name}\b", self._heading(interface)):
            return []
        inherits = re.compile(rf"\b(implements|extends|is)\b[^{{]*\b{interface.name}\b")
        return [
            each
            for path in self.index.holding(interface.name)
            if inherits.search(self.index.read(path).text)
            for each in self.index.outline(path).definitions
            if each.kind == "type" and inherits.search(self._heading(each))
        ]

    def _heading(self, definition: Definition) -> str:
        lines = self.index.outline(definition.path).file.lines
        return " ".join(["", *" ".join(lines[definition.first_line - 1 : definition.heading_line]).split()])


def _is_exported(definition: Definition, outline: Outline) -> bool:
    """At the top of its file, a static member in Java, or a method of JavaScript's exported object."""
    owner = definition.owner
    return not owner or owner.name == DEFAULT_EXPORT or (outline.grammar == "java" and not owner.owner)
