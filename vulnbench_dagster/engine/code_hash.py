"""Hashes what a piece of code does: its definition, those that it uses, and the text files that they name.

Comments, docstrings, layout, the types in signatures and the file that a definition is in do not count.
"""

import ast
import importlib.util
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import BUNDLED

Name = tuple[str, str]
"""A module, and a name at its top level."""

_OURS = __name__.partition(".")[0]
_NOT_DATA = ("", ".py", ".pyc")
_STATEMENTS = ""  # stands for the statements of a module that define no name
_FILE_NAME = re.compile(r"\w(?:[\w/-]|\*(?!\*)){0,99}\.\w{1,8}")


@dataclass(frozen=True)
class _Definition:
    hash: str
    uses: tuple[tuple[str, ...], ...]
    """Dotted names, split."""


def code_hash(*roots: Any) -> str:
    """Of classes and functions. What they take from other distributions counts by its name alone."""
    return fingerprint(sorted({part for root in roots for part in _reached(root).values()}))


def reaches(root: Any, used: Any) -> bool:
    return _name_of(used) in _reached(root)


def _name_of(thing: Any) -> Name:
    return thing.__module__, thing.__qualname__.partition(".")[0]


@cache
def _reached(root: Any) -> dict[Name, str]:
    packages = {_OURS, root.__module__.partition(".")[0]}
    found: dict[Name, str] = {}
    waiting: list[tuple[str, tuple[str, ...]]] = [(root.__module__, (_name_of(root)[1],))]
    seen: set[tuple[str, tuple[str, ...]]] = set()
    while waiting:
        if (step := waiting.pop()) in seen:
            continue
        seen.add(step)
        place, (name, *rest) = step
        if place.partition(".")[0] not in packages or not (module := _module(place)):
            found[place, name] = f"{place}.{name}" if name else ""
        elif name in module.statements:
            definition = module.definition(name)
            found[place, name] = definition.hash
            waiting += [(place, use) for use in (*definition.uses, (_STATEMENTS,))]
        elif name in module.imports:
            source, *inner = module.imports[name]
            waiting.append((source, (*inner, *rest) or (_STATEMENTS,)))
        elif name and module.is_package and _module(f"{place}.{name}"):
            waiting.append((f"{place}.{name}", tuple(rest) or (_STATEMENTS,)))
        else:
            waiting += [(source, (name, *rest)) for source in module.star_imports]
    if isinstance(root, type) and (module := _module(root.__module__)):
        found[root.__module__, "*"] = module.namesakes()
    return {name: part for name, part in found.items() if part}


@cache
def _module(name: str) -> "_Module | None":
    try:
        spec = getattr(sys.modules.get(name), "__spec__", None) or importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    is_source = spec and spec.origin and spec.origin.endswith(".py")
    return _Module(Path(spec.origin or ""), spec.parent or "") if spec and is_source else None


class _Module:
    def __init__(self, path: Path, package: str) -> None:
        self.path, self.is_package = path, path.stem == "__init__"
        self.statements: dict[str, list[ast.stmt]] = {}
        self.imports: dict[str, tuple[str, ...]] = {}
        self.star_imports: list[str] = []
        self._package = package
        self._definitions: dict[str, _Definition] = {}
        for statement in ast.parse(path.read_bytes()).body:
            self._note_imports(statement)
            for name in _defined_by(statement):
                self.statements.setdefault(name, []).append(statement)

    def definition(self, name: str) -> _Definition:
        if name not in self._definitions:
            essence = _Essence()
            text = [ast.unparse(essence.visit(statement)) for statement in self.statements[name]]
            data = _contents(path for pattern in essence.file_names for path in self._files(pattern))
            self._definitions[name] = _Definition(fingerprint(text, data), tuple(essence.uses))
        return self._definitions[name]

    def namesakes(self) -> str:
        """Of the text files whose names start as the module's does."""
        data = _contents(path for path in self._beside if path.name.startswith(self.path.stem))
        return fingerprint(data) if data else ""

    @cached_property
    def _beside(self) -> list[Path]:
        return [path for path in self.path.parent.iterdir() if path.suffix not in _NOT_DATA]

    def _files(self, pattern: str) -> Iterator[Path]:
        for folder in (self.path.parent, BUNDLED):
            yield from (path for path in folder.glob(pattern) if path.suffix not in _NOT_DATA)

    def _note_imports(self, statement: ast.stmt) -> None:
        """Those inside functions too."""
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                top = alias.name.partition(".")[0]
                self.imports[alias.asname or top] = (alias.name if alias.asname else top,)
        elif isinstance(statement, ast.ImportFrom):
            source = importlib.util.resolve_name(
                "." * statement.level + (statement.module or ""), self._package
            )
            for alias in statement.names:
                self.imports[alias.asname or alias.name] = (source, alias.name)
                self.star_imports += [source] * (alias.name == "*")
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            for inner in getattr(statement, block, ()):
                self._note_imports(inner)


def _contents(paths: Iterator[Path]) -> list[str]:
    return sorted({fingerprint(path.read_text("utf-8", "replace")) for path in paths if path.is_file()})


def _defined_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING")):
            return []
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return [_STATEMENTS]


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
