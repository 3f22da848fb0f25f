"""Finds the hinting names that a target declares itself. A library's names must stay as they are."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tree_sitter import Node

from vulnbench_dagster.analysis.blinding.vocabulary import hint_in
from vulnbench_dagster.analysis.languages import grammar_of, parse, text_of, walk
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.source import read_source

_WORD = re.compile(r"\w+")
_DECLARES = re.compile(r"(declaration|definition|declarator|parameter)$")
_NAMING = {"assignment_expression": "left", "pair": "key", "required_parameter": "pattern"}


def declared_hints(root: Path, files: Iterable[str]) -> frozenset[str]:
    found: set[str] = set()
    for path in files:
        if grammar := grammar_of(path):
            with contextlib.suppress(UnitError):
                text = read_source(root, path).text
                if wanted := set(filter(hint_in, set(_WORD.findall(text)) - found)):
                    found |= wanted.intersection(_declared(text, grammar))
    return frozenset(found)


def _declared(text: str, grammar: str) -> Iterator[str]:
    for node in walk(parse(text, grammar).root_node):
        if node.type == "variable_name":  # PHP declares a variable by using it
            yield text_of(node).removeprefix("$")
        elif _DECLARES.search(node.type) and (name := node.child_by_field_name("name")):
            yield text_of(name)
        elif bug := _assigned_bug(node):
            yield bug


def _assigned_bug(node: Node) -> str | None:
    """JavaScript also makes names with `a.name =`, `{name: ...}` and `(name) =>`.

    A library's options are set in the same ways, but none is named for a bug.
    """
    name = node.child_by_field_name(_NAMING[node.type]) if node.type in _NAMING else None
    if name and node.type == "assignment_expression":
        name = name.child_by_field_name("property")
    return text_of(name) if name and hint_in(text_of(name)) == "jargon" else None
