"""A syntax tree as text: nested `(kind field:child ...)`, with a numbered row for each source line."""

import json
import re
from collections.abc import Iterator

from tree_sitter import Node

from vulnbench_dagster.analysis.languages import parse, text_of

# The nesting already says what these say.
_PUNCTUATION = frozenset("()[]{},;:.\"'`")
_STRING_PARTS = frozenset(
    {"string_start", "string_content", "string_fragment", "string_end", "escape_sequence"}
)
_FREE_TEXT = _STRING_PARTS | {"text", "jsx_text"}
_ONE_TOKEN = re.compile(r"[^\s()]+|([\"']).*\1")
_DEEPEST_INDENT = 24


def render_tree(text: str, grammar: str) -> str:
    """Comments and punctuation are left out; every name, literal, keyword and operator is kept."""
    rows: list[list[str]] = []
    current = 0
    for line, depth, piece in _pieces(parse(text, grammar).root_node):
        if line > current:
            current = line
            rows.append([f"{line:4}| {' ' * min(depth, _DEEPEST_INDENT)}{piece}"])
        else:
            rows[-1].append(piece if piece == ")" else f" {piece}")
    return "\n".join(map("".join, rows))


def _pieces(root: Node) -> Iterator[tuple[int, int, str]]:
    """Each piece of the rendering, with its source line and its depth."""
    pending: list[tuple[Node | None, str, int]] = [(root, "", 0)]
    while pending:
        node, prefix, depth = pending.pop()
        if node is None:
            yield 0, depth, ")"
            continue
        node = _unwrapped(node) if depth else node
        line = node.start_point.row + 1
        if depth and _is_leaf(node):
            yield line, depth, prefix + _leaf(node)
            continue
        yield line, depth, f"{prefix}({node.type}"
        pending.append((None, "", depth))
        for index, child in reversed(list(enumerate(node.children))):
            field = node.field_name_for_child(index)
            # PHP joins strings with a dot, and `a[1:]` is not `a[:1]`.
            if _is_shown(child) or field == "operator" or node.type == "slice":
                pending.append((child, f"{field}:" if field else "", depth + 1))


def _unwrapped(node: Node) -> Node:
    """Some grammars wrap every statement and expression in a node that adds nothing."""
    while node.child_count == 1 and node.children[0].byte_range == node.byte_range and not node.is_error:
        node = node.children[0]
    return node


def _is_shown(node: Node) -> bool:
    return not (node.type in _PUNCTUATION or node.type.endswith("comment") or node.is_missing)


def _is_leaf(node: Node) -> bool:
    children = node.children
    if not children or node.type == "variable_name":
        return True
    if node.named_children and all(child.type in _STRING_PARTS for child in node.named_children):
        return True
    # Text that no child covers, such as the inside of a Solidity string, would otherwise be lost.
    text, start = node.text or b"", node.start_byte
    edges = [start, *(edge for child in children for edge in child.byte_range), node.end_byte]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return any(text[begin - start : end - start].strip() for begin, end in gaps)


def _leaf(node: Node) -> str:
    text = text_of(node)
    is_plain = node.type not in _FREE_TEXT and _ONE_TOKEN.fullmatch(text)
    return text if is_plain else json.dumps(text, ensure_ascii=False)
