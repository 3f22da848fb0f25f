"""What a module defines and imports, with all that cannot change its behaviour left out."""

import ast
import importlib.util
import json
import re
import sys
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypedDict

from platformdirs import user_cache_path

from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.plumbing.files import write_atomically

STATEMENTS = ""
"""Stands for the statements of a module that define no name."""
_FILE_NAME = re.compile(r"\w(?:[\w/-]|\*(?!\*)){0,99}\.\w{1,8}")


class Definition(TypedDict):
    hash: str
    uses: list[list[str]]
    """Dotted names, split."""
    file_names: list[str]
    """With `*` for each part that is filled in."""


class Outline(TypedDict):
    definitions: dict[str, Definition]
    imports: dict[str, list[str]]
    """The module that a name comes from, and its name there."""
    star_imports: list[str]


def outline_of(source: bytes, package: str) -> Outline:
    outline = Outline(definitions={}, imports={}, star_imports=[])
    statements = defaultdict(list)
    for statement in ast.parse(source).body:
        _note_imports(outline, statement, package)
        for name in _defined_by(statement):
            statements[name].append(statement)
    for name, own in statements.items():
        essence = _Essence()
        text = [ast.unparse(essence.visit(statement)) for statement in own]
        outline["definitions"][name] = Definition(
            hash=fingerprint(text),
            uses=sorted(map(list, essence.uses)),
            file_names=sorted(essence.file_names),
        )
    return outline


def kept_outline(module: str, source: bytes, package: str) -> Outline:
    """Each command needs some hundreds, which take seconds to make. So the user's cache folder keeps them."""
    folder, maker = _keeping()
    key, kept = fingerprint(maker, package, source.hex()), folder / f"{module}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):
        found: Outline = json.loads(kept.read_bytes())[key]
        return found
    found = outline_of(source, package)
    with suppress(OSError):
        write_atomically(kept, json.dumps({key: found}))
    return found


@cache
def _keeping() -> tuple[Path, str]:
    return user_cache_path("vulnbench") / "outlines", fingerprint(sys.version, file_hash(Path(__file__)))


def _note_imports(outline: Outline, statement: ast.stmt, package: str) -> None:
    """Those inside functions too."""
    if isinstance(statement, ast.Import):
        for alias in statement.names:
            top = alias.name.partition(".")[0]
            outline["imports"][alias.asname or top] = [alias.name if alias.asname else top]
    elif isinstance(statement, ast.ImportFrom):
        source = importlib.util.resolve_name("." * statement.level + (statement.module or ""), package)
        for alias in statement.names:
            outline["imports"][alias.asname or alias.name] = [source, alias.name]
            outline["star_imports"] += [source] * (alias.name == "*")
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(statement, block, ()):
            _note_imports(outline, inner, package)


def _defined_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING")):
            return []
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return [STATEMENTS]


class _Essence(ast.NodeTransformer):
    """Strips what cannot change behaviour, and notes the names and the files that the rest refers to."""

    def __init__(self) -> None:
        self.uses: set[tuple[str, ...]] = set()
        self.file_names: set[str] = set()

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Import(self, node: ast.AST) -> None:
        return None

    visit_ImportFrom = visit_Import

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        is_plain = not node.bases or any("dataclass" in ast.unparse(each) for each in node.decorator_list)
        for field in node.body if is_plain else ():
            if isinstance(field, ast.AnnAssign):  # only a pydantic model acts on the types of its fields
                field.annotation = ast.Constant(...)
        # The docstring of a reply's shape goes to the model, in its schema.
        if any(ast.unparse(base).endswith("Reply") for base in node.bases) and (
            text := ast.get_docstring(node)
        ):
            node.keywords.append(ast.keyword("description", ast.Constant(text)))
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.uses.add((node.id,))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        inner, parts = node.value, [node.attr]
        while isinstance(inner, ast.Attribute):
            parts, inner = [inner.attr, *parts], inner.value
        if not isinstance(inner, ast.Name):
            return self.generic_visit(node)
        self.uses.add((inner.id, *parts))
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str):
            self._note_file(node.value)
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        self._note_file(
            "".join(str(each.value) if isinstance(each, ast.Constant) else "*" for each in node.values)
        )
        return self.generic_visit(node)

    def _note_file(self, text: str) -> None:
        if _FILE_NAME.fullmatch(text):
            self.file_names.add(text)
