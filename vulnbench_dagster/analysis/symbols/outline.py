"""One file's definitions, and the names and strings that it mentions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

from vulnbench_dagster.analysis.languages import grammar_of, nodes_of_kinds, parse, text_of
from vulnbench_dagster.analysis.symbols.imports import IMPORT_KINDS, Import, imports_in
from vulnbench_dagster.core.source import SourceFile

Kind = Literal["function", "type", "value"]
DEFAULT_EXPORT = "default"

_FUNCTIONS = frozenset(
    [
        "function_definition",
        "function_declaration",
        "generator_function_declaration",
        "method_declaration",
        "method_definition",
        "constructor_declaration",
        "constructor_definition",
        "modifier_definition",
    ]
)
_TYPES = frozenset(
    [
        "class_definition",
        "class_declaration",
        "abstract_class_declaration",
        "interface_declaration",
        "enum_declaration",
        "record_declaration",
        "trait_declaration",
        "contract_declaration",
        "library_declaration",
        "struct_declaration",
        "type_alias_declaration",
    ]
)
_VALUES = frozenset(
    [
        "assignment",
        "assignment_expression",
        "variable_declarator",
        "field_definition",
        "public_field_definition",
        "const_element",
        "property_element",
        "state_variable_declaration",
        "constant_variable_declaration",
        "export_statement",
    ]
)
_BODIES = _FUNCTIONS | {
    "function_expression",
    "arrow_function",
    "lambda_expression",
    "static_initializer",
    "anonymous_function",
}
_WRAPPERS = frozenset(
    [
        "decorated_definition",
        "export_statement",
        "expression_statement",
        "field_declaration",
        "constant_declaration",
        "lexical_declaration",
        "variable_declaration",
        "const_declaration",
        "property_declaration",
    ]
)
_NAMES = frozenset(
    ["identifier", "type_identifier", "property_identifier", "shorthand_property_identifier", "name"]
)
_STRINGS = frozenset({"string_content", "string_fragment"})
_CONSTRUCTORS = ("__init__", "__construct", "constructor")


@dataclass(frozen=True)
class Definition:
    path: str
    name: str
    kind: Kind
    first_line: int
    last_line: int
    heading_line: int = field(compare=False)
    """The last line before its body."""
    owner: "Definition | None" = field(compare=False)
    """The class or the function that it is in."""

    @property
    def is_constructor(self) -> bool:
        return self.kind == "function" and bool(self.owner) and self.name in (*_CONSTRUCTORS, self.owner_name)

    @property
    def owner_name(self) -> str | None:
        return self.owner.name if self.owner else None


@dataclass(frozen=True, slots=True)
class Mention:
    text: str
    line: int
    is_member: bool = False
    """It follows `.`, `->` or `::`."""
    is_call: bool = False


@dataclass(frozen=True)
class Outline:
    file: SourceFile
    grammar: str | None = None
    definitions: tuple[Definition, ...] = ()
    names: tuple[Mention, ...] = ()
    """Without those that a definition or an import introduces."""
    strings: tuple[Mention, ...] = ()
    imports: tuple[Import, ...] = ()


def outline_of(file: SourceFile) -> Outline:
    """Empty for a language that has no grammar."""
    if not (grammar := grammar_of(file.path)):
        return Outline(file)
    root, data = parse(file.text, grammar).root_node, file.text.encode()
    by_node: dict[Node, Definition] = {}
    naming: set[Node] = set()
    for node in nodes_of_kinds(root, grammar, _FUNCTIONS | _TYPES | _VALUES):
        if found := _definition(file.path, node, by_node):
            by_node[node] = found
            naming.add(_name_node(node) or node)
    imports = {
        node: list(imports_in(node, grammar)) for node in nodes_of_kinds(root, grammar, IMPORT_KINDS[grammar])
    }
    import_rows = {
        row
        for node, found in imports.items()
        if found and node.type != "call_expression"
        for row in range(node.start_point.row, node.end_point.row + 1)
    }
    names = (
        Mention(
            text_of(node),
            node.start_point.row + 1,
            data[max(0, node.start_byte - 2) : node.start_byte].endswith((b".", b"->", b"::")),
            data.startswith(b"(", node.end_byte),
        )
        for node in nodes_of_kinds(root, grammar, _NAMES)
        if node not in naming and node.start_point.row not in import_rows
    )
    strings = (
        Mention(text_of(node), node.start_point.row + 1) for node in nodes_of_kinds(root, grammar, _STRINGS)
    )
    every_import = tuple(each for found in imports.values() for each in found)
    return Outline(file, grammar, tuple(by_node.values()), tuple(names), tuple(strings), every_import)


def _definition(path: str, node: Node, known: dict[Node, Definition]) -> Definition | None:
    kind: Kind = "function" if node.type in _FUNCTIONS else "type" if node.type in _TYPES else "value"
    owner = None
    for outer in _ancestors(node):
        if kind == "value" and outer.type in _BODIES:
            return None
        if outer.type != "export_statement":
            owner = owner or known.get(outer)
    if not (name := _name(node)):
        return None
    whole = node
    while whole.parent and whole.parent.type in _WRAPPERS:
        whole = whole.parent
    first, last = whole.start_point.row + 1, whole.end_point.row + 1
    body = node.child_by_field_name("body")
    heading = (body.prev_sibling or body).end_point.row + 1 if body else last
    return Definition(path, name, kind, first, last, heading, owner)


def _ancestors(node: Node) -> Iterator[Node]:
    outer = node.parent
    while outer:
        yield outer
        outer = outer.parent


def _name(node: Node) -> str | None:
    if node.type == "constructor_definition":
        return "constructor"
    if node.type == "export_statement":
        return DEFAULT_EXPORT if any(child.type == "default" for child in node.children) else None
    left, value = node.child_by_field_name("left"), node.child_by_field_name("value")
    if left and text_of(left) == "module.exports":
        return DEFAULT_EXPORT
    if value and text_of(value).startswith("require("):
        return None
    return text_of(name) if (name := _name_node(node)) else None


def _name_node(node: Node) -> Node | None:
    fields = (node.child_by_field_name(each) for each in ("name", "left", "property"))
    name = next(filter(None, fields), node.named_children[0] if node.type == "const_element" else None)
    if name and name.type == "member_expression":
        name = name.child_by_field_name("property")
    # PHP's `$name` and `$name['key']`.
    while name and name.type in ("variable_name", "subscript_expression"):
        name = name.named_children[0]
    return name if name and name.type in _NAMES else None
