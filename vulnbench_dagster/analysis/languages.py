"""Parsing source text with tree-sitter."""

import warnings
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser, Query, QueryCursor, Tree

from vulnbench_dagster.core.source import language_of

# Each grammar's module, and the function in it that returns the grammar.
_GRAMMARS = {
    "java": ("tree_sitter_java", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "php": ("tree_sitter_php", "language_php"),
    "python": ("tree_sitter_python", "language"),
    "solidity": ("tree_sitter_solidity", "language"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
}


def grammar_of(path: str) -> str | None:
    """The grammar that parses a file, or None when there is none."""
    name = "tsx" if path.lower().endswith(".tsx") else language_of(path)
    return name if name in _GRAMMARS else None


@cache
def _language(grammar: str) -> Language:
    module, function = _GRAMMARS[grammar]
    with warnings.catch_warnings():
        # The Solidity wheel returns its grammar in a form that tree-sitter has deprecated.
        warnings.filterwarnings("ignore", "int argument support", DeprecationWarning)
        return Language(getattr(import_module(module), function)())


def parse(text: str, grammar: str) -> Tree:
    """The syntax tree of a text. Offsets count bytes of its UTF-8 form; bad syntax gives ERROR nodes."""
    # A parser holds state, so threads cannot share one.
    return Parser(_language(grammar)).parse(text.encode())


def walk(root: Node) -> Iterator[Node]:
    """A node and all below it, in source order. Not recursive: generated code nests deeply."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children))


def nodes_of_kinds(root: Node, grammar: str, kinds: frozenset[str]) -> list[Node]:
    """In source order, the outer first. Much quicker than `walk`. The grammar need not have every kind."""
    query = _query(grammar, kinds)
    found = QueryCursor(query).captures(root).get("node", []) if query else []
    return sorted(found, key=lambda node: (node.start_byte, -node.end_byte))


@cache
def _query(grammar: str, kinds: frozenset[str]) -> Query | None:
    language = _language(grammar)
    known = [f"({kind})" for kind in sorted(kinds) if language.id_for_node_kind(kind, True)]
    return Query(language, f"[{' '.join(known)}] @node") if known else None


def text_of(node: Node) -> str:
    return (node.text or b"").decode()
