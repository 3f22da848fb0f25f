"""Cuts a source file into code, text and comments. Joined again, the pieces are the file."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, Literal

from tree_sitter import Node

from vulnbench_dagster.analysis.languages import grammar_of, parse
from vulnbench_dagster.core.source import language_of

Kind = Literal["code", "text", "comment", "docstring"]
"""A Python docstring counts as a comment, unless the syntax needs a statement in its place."""
Piece = tuple[Kind, str]

# Java and Solidity have no interpolation and no regex literals, so this cuts them exactly. It is 15 times
# as fast as parsing, and also reads the Solidity 0.4 that the grammar does not.
_C_LIKE = re.compile(
    r"""(//.*|/\*(?s:.*?)(?:\*/|\Z)|"{3}\s*\n(?s:\\.|[^\\])*?(?:"{3}|\\?\Z)"""
    r"""|"[^"\\\n]*(?:\\(?s:.)[^"\\\n]*)*"?|'[^'\\\n]*(?:\\(?s:.)[^'\\\n]*)*'?)"""
)
_MARKUP_COMMENT = re.compile(r"(<!--.*?-->)", re.DOTALL)
_TEXT_NODES = {"string_content", "string_fragment", "nowdoc_string", "text", "jsx_text", "regex_pattern"}
_LEXERS = {"html": "html+django", "cairo": "rust", "move": "rust", "vyper": "python"}
_CONFIGURATION = {
    **{
        suffix: suffix
        for suffix in ("properties", "ini", "cfg", "toml", "yaml", "xml", "sh", "sql", "dockerfile")
    },
    **{"yml": "yaml", "conf": "ini", "config": "xml", "gradle": "groovy", "tf": "terraform"},
}


def pieces(text: str, path: str) -> list[Piece]:
    language = language_of(path)
    if language in ("java", "solidity"):
        return [
            ("code" if index % 2 == 0 else "comment" if part[0] == "/" else "text", part)
            for index, part in enumerate(_C_LIKE.split(text))
        ]
    if grammar := grammar_of(path):
        return list(_parsed(text, grammar))
    lexer = language or _CONFIGURATION.get(path.rpartition("/")[2].rpartition(".")[2].lower())
    return list(_lexed(text, lexer, is_code=language not in (None, "html"))) if lexer else [("text", text)]


def without_comments(text: str, path: str) -> list[Piece]:
    """Each comment gives way to its line breaks, and leaves no spaces to mark where it stood."""
    parts = [piece for piece in pieces(text, path) if piece[1]]
    kept: list[Piece] = []
    for (kind, part), (_, following) in pairwise([*parts, ("code", "\n")]):
        if kind in ("code", "text"):
            kept.append((kind, part))
            continue
        breaks = "\n" * part.count("\n")
        if kind == "docstring":
            kept.append(("code", f"({breaks})"))
            continue
        if (breaks or following[0] == "\n") and kept and kept[-1][0] == "code":
            kept[-1] = ("code", kept[-1][1].rstrip(" \t"))
        kept.append(("code", breaks or ("" if following[0] == "\n" else " ")))
    return kept


def _parsed(text: str, grammar: str) -> Iterator[Piece]:
    data, end = text.encode(), 0
    pending = [parse(text, grammar).root_node]
    while pending:
        node = pending.pop()
        is_comment = node.type in ("comment", "html_comment") or (grammar == "python" and _is_docstring(node))
        if not (is_comment or node.type in _TEXT_NODES):
            pending.extend(reversed(node.named_children))
            continue
        yield "code", data[end : node.start_byte].decode()
        part, end = data[node.start_byte : node.end_byte].decode(), node.end_byte
        if is_comment:
            yield "docstring" if node.type == "expression_statement" and _is_needed(node) else "comment", part
        elif grammar == "php":
            yield from _markup(part)
        else:
            yield "text", part
    yield "code", data[end:].decode()


def _markup(text: str) -> Iterator[Piece]:
    for index, part in enumerate(_MARKUP_COMMENT.split(text)):
        yield "comment" if index % 2 else "text", part


def _is_docstring(node: Node) -> bool:
    """Any string that stands as a statement and runs no code."""
    if node.type != "expression_statement" or node.child_count != 1:
        return False
    literal = node.children[0]
    strings = literal.named_children if literal.type == "concatenated_string" else [literal]
    return all(
        string.type == "string" and all(part.type != "interpolation" for part in string.children)
        for string in strings
    )


def _is_needed(docstring: Node) -> bool:
    """It shares its line with another statement, or opens a block that holds only strings."""
    block = docstring.parent
    assert block is not None
    if any(side and side.type == ";" for side in (docstring.prev_sibling, docstring.next_sibling)):
        return True
    statements = (child for child in block.named_children if child.type != "comment")
    return block.type == "block" and next(statements) == docstring and all(map(_is_docstring, statements))


def _lexed(text: str, language: str, *, is_code: bool) -> Iterator[Piece]:
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, String

    lexer = get_lexer_by_name(_LEXERS.get(language, language), stripnl=False, ensurenl=False)

    def kind_of(token: Any) -> Kind:
        if token in String.Doc or (token in Comment and not token[-1].startswith("Preproc")):
            return "comment"
        return "text" if token in String or not is_code else "code"

    for kind, run in groupby(lexer.get_tokens(text), key=lambda pair: kind_of(pair[0])):
        yield kind, "".join(part for _, part in run)
