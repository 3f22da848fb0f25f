"""The code and configuration that a file depends on, nearest first and within a cap."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from vulnbench_dagster.analysis.symbols.outline import Definition
from vulnbench_dagster.analysis.symbols.references import References, Stretch
from vulnbench_dagster.core.source import SourceFile

_MARGIN = len("1234| \n")


@dataclass
class Related:
    """The numbered lines to show of each file, the nearest file first."""

    lines: dict[str, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    left_out: int = 0
    """Definitions and files that the cap had no room for."""


def related_to(file: SourceFile, references: References, *, cap: int, depth: int) -> Related:
    """`file` may be a part of a long one. `cap` counts characters, and `depth` steps from the file."""
    search = _Search(file, references, cap)
    stretches = [search.start]
    for _ in range(depth):
        stretches = [further for code in stretches for further in search.follow(code)]
    for path in search.whole_files:
        search.take(path, range(1, len(references.index.read(path).lines) + 1))
    return search.found


class _Search:
    def __init__(self, file: SourceFile, references: References, cap: int) -> None:
        self._references, self._index, self._room = references, references.index, cap
        last_line = file.first_line + len(file.lines) - 1
        self.start = Stretch(self._index.outline(file.path), file.first_line, last_line)
        self.found = Related()
        self.whole_files: dict[str, None] = {}
        """Templates and data. They take the room that definitions leave."""
        self._seen: set[Definition] = set()

    def follow(self, code: Stretch) -> Iterator[Stretch]:
        """Takes what the code refers to, and gives the code of what it took."""
        for path, lines in self._references.settings(code, [*code.strings, *self.start.strings]):
            if lines:
                self.take(path, lines)
            else:
                self.whole_files[path] = None
        for definition in self._references.definitions(code):
            for each in self._parts(definition, code.members | self.start.members):
                if each not in self._seen and not self._is_under_review(each):
                    self._seen.add(each)
                    last = (
                        each.heading_line
                        if each.kind == "type" and self._has_members(each)
                        else each.last_line
                    )
                    if self.take(each.path, [*_headings(each), *range(each.first_line, last + 1)]):
                        yield Stretch(self._index.outline(each.path), each.first_line, last)

    def take(self, path: str, numbers: Iterable[int]) -> bool:
        """All of the lines or none: half a function may hide the check that makes it safe."""
        text, shown = self._index.outline(path).file.lines, self.found.lines.get(path, {})
        new = {
            number: text[number - 1] for number in numbers if number not in shown and text[number - 1].strip()
        }
        size = sum(len(line) + _MARGIN for line in new.values()) + (0 if shown else len(f"File: {path}\n\n"))
        if new and size > self._room:
            self.found.left_out += 1
            return False
        if new:
            self._room -= size
            self.found.lines[path].update(new)
        return True

    def _parts(self, definition: Definition, members: frozenset[str]) -> Iterator[Definition]:
        """Of a class, only what is used. A call of an interface runs the code of one that implements it."""
        if definition.kind != "type":
            yield definition
            return
        used = self._references.members(definition, members)
        yield from (*used, definition)
        for heir in self._references.implementations(definition) if used else ():
            yield from self._references.members(heir, frozenset(each.name for each in used))

    def _has_members(self, owner: Definition) -> bool:
        definitions = self._index.outline(owner.path).definitions
        return any(each.owner == owner and each.kind == "function" for each in definitions)

    def _is_under_review(self, definition: Definition) -> bool:
        start = self.start
        is_inside = start.first_line <= definition.first_line <= start.last_line
        return is_inside and definition.path == start.outline.file.path


def _headings(definition: Definition) -> Iterator[int]:
    owner = definition.owner
    while owner:
        yield from range(
            owner.first_line, (owner.heading_line if owner.kind != "value" else owner.first_line) + 1
        )
        owner = owner.owner
