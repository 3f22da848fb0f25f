"""The imports of a file, and the files of the project that they mean."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from tree_sitter import Node

from vulnbench_dagster.analysis.languages import text_of, walk

_SCRIPT = frozenset({"import_statement", "export_statement", "call_expression"})
IMPORT_KINDS = {
    "python": frozenset({"import_statement", "import_from_statement"}),
    "java": frozenset({"import_declaration"}),
    "solidity": frozenset({"import_directive"}),
    "php": frozenset(f"{word}{once}_expression" for word in ("include", "require") for once in ("", "_once")),
    **dict.fromkeys(("javascript", "typescript", "tsx"), _SCRIPT),
}
_SCRIPT_ENDINGS = ("", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".json", "/index.ts", "/index.js")
_BINDS_MODULE = ("import_clause", "namespace_import", "import_require_clause")
_QUOTED = re.compile(r"""["']([^"']+)["']""")


@dataclass(frozen=True)
class Import:
    paths: tuple[str, ...]
    """What the imported file may be called. One that starts with a dot starts from the importing file."""
    names: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Each name that it takes, by what the importing file calls it."""
    module: str | None = None
    """What the importing file calls the module itself."""
    takes_all: bool = False


def imports_in(node: Node, grammar: str) -> Iterator[Import]:
    if grammar == "python":
        yield from _python(node)
    elif grammar == "java":
        parts = re.findall(r"[\w*]+", text_of(node))[1:]
        if parts[:1] == ["static"]:
            yield Import(("/".join(parts[1:-1]) + ".java",), {parts[-1]: parts[-1]}, takes_all="*" in parts)
    elif grammar in ("php", "solidity"):
        if quoted := _QUOTED.findall(text_of(node)):
            path = quoted[-1].lstrip("/")
            renamed = {new: old for old, new in re.findall(r"(\w+) as (\w+)", text_of(node))}
            yield Import((f"./{path}", path.lstrip("./")), renamed, takes_all=True)
    else:
        yield from _script(node)


def _python(node: Node) -> Iterator[Import]:
    def files(dotted: str) -> tuple[str, ...]:
        dots = len(dotted) - len(dotted.lstrip("."))
        base = posixpath.join("./" + "../" * (dots - 1) if dots else "", *dotted[dots:].split("."))
        return f"{base.rstrip('/')}.py", posixpath.join(base, "__init__.py")

    taken = {}
    for each in node.children_by_field_name("name"):
        name = text_of(each.child_by_field_name("name") or each)
        taken[text_of(each.child_by_field_name("alias") or each).rpartition(".")[2]] = name
    if not (source := node.child_by_field_name("module_name")):
        yield from (Import(files(name), module=local) for local, name in taken.items())
        return
    package = text_of(source)
    yield Import(files(package), taken, takes_all=not taken)
    joint = "" if package.endswith(".") else "."
    yield from (Import(files(package + joint + name), module=local) for local, name in taken.items())


def _script(node: Node) -> Iterator[Import]:
    source, binding = node.child_by_field_name("source"), node
    if node.type == "call_expression":
        if text_of(node.children[0]) not in ("require", "import") or not node.parent:
            return
        source, binding = node.child_by_field_name("arguments"), node.parent
        binding = binding.child_by_field_name("name") or binding
    if not source or not (quoted := _QUOTED.search(text_of(source))):
        return
    stem = re.sub(r"^[@~]/|\.js$", "", quoted[1]).rstrip("/")
    if "/" not in stem and not stem.startswith("."):
        return  # a package
    names, module = {}, None
    for part in walk(binding):
        if part.type in ("import_specifier", "export_specifier", "pair_pattern"):
            names[text_of(part.named_children[-1])] = text_of(part.named_children[0])
        elif part.type == "shorthand_property_identifier_pattern":
            names[text_of(part)] = text_of(part)
        elif part.type == "identifier" and (part == binding or (part.parent or part).type in _BINDS_MODULE):
            module = text_of(part)
    yield Import(tuple(stem + ending for ending in _SCRIPT_ENDINGS), names, module, not (names or module))


class Paths:
    """Finds the file that some other file means by a path."""

    def __init__(self, paths: Collection[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths):
            self._by_name[posixpath.basename(path)].append(path)

    def called(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def meant(self, spellings: Collection[str], origin: str) -> str | None:
        """By the first spelling that fits. Of several files that end so, the nearest to `origin`."""
        for spelling in spellings:
            if spelling.startswith(("./", "../")):
                path = posixpath.normpath(posixpath.join(posixpath.dirname(origin), spelling))
                fitting = [path] if path in self.called(posixpath.basename(path)) else []
            else:
                namesakes = self.called(posixpath.basename(spelling))
                fitting = [path for path in namesakes if f"/{path}".endswith(f"/{spelling}")]
            if fitting := [path for path in fitting if path != origin]:
                return max(fitting, key=lambda path: (len(posixpath.commonpath([path, origin])), -len(path)))
        return None
