"""Finds the hinting names that a target declares itself. A library's names must stay as they are."""

import contextlib
import re
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from pathlib import Path

from tree_sitter import Node

from vulnbench_dagster.analysis.blinding.vocabulary import hint_in, is_one_word
from vulnbench_dagster.analysis.languages import grammar_of, parse, text_of, walk
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.source import read_source

_WORD = re.compile(r"\w+")
_DECLARES = re.compile(r"(declaration|definition|declarator|parameter)$")
_NAMING = {"assignment_expression": "left", "pair": "key", "required_parameter": "pattern"}
_MEMBERS = {"attribute": "attribute", "member_expression": "property", "method_invocation": "name"}
_OPTIONS = {"keyword_argument": "name", "pair": "key", "element_value_pair": "key"}


class DeclaredHints:
    """Reads the whole target at the first question, and parses only the files that can answer it."""

    def __init__(self, root: Path, files: Collection[str]) -> None:
        self._root, self._files = root, files
        self._lock = threading.Lock()
        self._answer = cache(self._is_declared)
        self._names = cache(self._names_in)

    def __contains__(self, name: object) -> bool:
        with self._lock:
            return self._answer(name)

    def _is_declared(self, name: str) -> bool:
        holders = self._holders.get(name, {})
        if not any(may and name in self._names(path)[0] for path, may in holders.items()):
            return False
        return hint_in(name) != "verdict" or not any(name in self._names(path)[1] for path in holders)

    @cached_property
    def _holders(self) -> dict[str, dict[str, bool]]:
        """The files that hold each hint, and whether they may declare it."""
        holders: dict[str, dict[str, bool]] = defaultdict(dict)
        for path in filter(grammar_of, self._files):
            with contextlib.suppress(UnitError):
                text = read_source(self._root, path).text
                for word in filter(hint_in, set(_WORD.findall(text))):
                    holders[word][path] = _may_declare(text, word)
        return holders

    @cached_property
    def _modules(self) -> set[str]:
        return {name for path in self._files for name in re.split("[/.]", path)}

    def _names_in(self, path: str) -> tuple[set[str], set[str]]:
        """Those that a file declares, and those that it shares with a library."""
        tree = parse(read_source(self._root, path).text, grammar_of(path) or "").root_node
        return set(_declared(tree)), set(_shared_with_libraries(tree, self._modules))


def _may_declare(text: str, word: str) -> bool:
    """Most verdicts are in strings and comments, and their files need no parsing."""
    if hint_in(word) != "verdict":
        return True
    return bool(re.search(rf"{word}(?<![.\w]{word})([ \t]*[=(:;,){{<]| (extends|implements|is)\b)", text))


def _declared(tree: Node) -> Iterator[str]:
    for node in walk(tree):
        if node.type == "variable_name":  # PHP declares a variable by using it
            yield text_of(node).removeprefix("$")
        elif _DECLARES.search(node.type) and (name := node.child_by_field_name("name")):
            yield text_of(name)
        elif assigned := _assigned_bug(node) or _python_local(node):
            yield assigned


def _assigned_bug(node: Node) -> str | None:
    """JavaScript also makes names with `a.name =`, `{name: ...}` and `(name) =>`.

    A library's options are set in the same ways, but none is named for a bug.
    """
    name = node.child_by_field_name(_NAMING[node.type]) if node.type in _NAMING else None
    if name and node.type == "assignment_expression":
        name = name.child_by_field_name("property")
    return text_of(name) if name and hint_in(text_of(name)) == "jargon" else None


def _python_local(node: Node) -> str | None:
    """A Python function's variable or parameter. Those of a module or a class may be a library's settings."""
    if node.type != "identifier" or hint_in(text_of(node)) in (None, "shared") or not (parent := node.parent):
        return None
    if parent.type != "parameters" and (parent.type != "assignment" or parent.children[0] != node):
        return None
    while parent and not parent.type.endswith("_definition"):
        parent = parent.parent
    return text_of(node) if parent and parent.type == "function_definition" else None


def _shared_with_libraries(tree: Node, own_modules: Collection[str]) -> Iterator[str]:
    """Names that a library may know too: options, overridden methods, and what is imported from it."""
    imported: set[str] = set()
    for node in walk(tree):
        if node.type in ("import_statement", "import_from_statement"):
            source = node.child_by_field_name("module_name") or node.child_by_field_name("source")
            first = re.split("[./]", text_of(source or node.named_children[0]).strip("\"'"))[0]
            if first and first not in own_modules:
                imported.update(_WORD.findall(text_of(node)))
        elif node.type in _OPTIONS and (key := node.child_by_field_name(_OPTIONS[node.type])):
            yield text_of(key).strip("\"'")
        elif node.type == "shorthand_property_identifier":
            yield text_of(node)
        elif node.type in _MEMBERS and (owner := node.child_by_field_name("object")):
            name = text_of(node.child_by_field_name(_MEMBERS[node.type]) or owner)
            if is_one_word(name) or text_of(owner).partition(".")[0] in imported:
                yield name
        elif node.type == "method_declaration" and "@Override" in text_of(node.children[0]):
            yield text_of(node.child_by_field_name("name") or node)
    yield from imported
