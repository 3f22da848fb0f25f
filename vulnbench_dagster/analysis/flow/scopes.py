"""Which nodes open a scope of their own, and the text of a step without them."""

from collections.abc import Iterator

from tree_sitter import Node


def node_types(names: str) -> frozenset[str]:
    return frozenset(names.split())


_FUNCTIONS = node_types(
    """function_definition function_declaration function_expression generator_function
    generator_function_declaration method_definition method_declaration constructor_declaration
    compact_constructor_declaration constructor_definition modifier_definition fallback_receive_definition
    arrow_function anonymous_function lambda_expression"""
)
_FUNCTION_BODIES = frozenset(
    {"block", "statement_block", "compound_statement", "constructor_body", "function_body"}
)
_CLASSES = node_types(
    """class class_definition class_declaration abstract_class_declaration anonymous_class
    interface_declaration enum_declaration record_declaration trait_declaration contract_declaration
    library_declaration internal_module"""
)


def scope_of(node: Node) -> tuple[str, Node] | None:
    """The kind and the body of the scope that a node opens. A lambda of one expression opens none."""
    if node.type == "object_creation_expression" and node.children[-1].type == "class_body":
        return "class", node.children[-1]
    definition = node.child_by_field_name("definition") or node  # Python puts decorators around it
    body = definition.child_by_field_name("body")
    if body and definition.type in _FUNCTIONS and body.type in _FUNCTION_BODIES:
        return "function", body
    return ("class", body) if body and definition.type in _CLASSES else None


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment")


def is_inner_scope(part: Node, whole: Node, end: int) -> bool:
    # Broken code can give a scope an empty body, and its head then spans all of it.
    itself = (whole, whole.child_by_field_name("definition"))
    return part.end_byte <= end and scope_of(part) is not None and part not in itself


def set_aside(node: Node, end: int) -> Iterator[Node]:
    """The comments and inner scopes of the part of a node before the byte `end`, in source order."""
    pending = [node]
    while pending:
        part = pending.pop()
        if is_comment(part) or is_inner_scope(part, node, end):
            yield part
        else:
            pending.extend(child for child in reversed(part.children) if child.start_byte < end)


def code_of(node: Node, end: int) -> str:
    """The text of a node up to the byte `end`, on one line, without comments and the bodies of scopes."""
    text, origin = node.text or b"", node.start_byte
    pieces, start = [], origin
    for part in set_aside(node, end):
        scope = scope_of(part)
        hole = scope[1] if scope else part
        pieces += [text[start - origin : hole.start_byte - origin], b"{...}" if scope else b""]
        start = hole.end_byte
    pieces.append(text[start - origin : end - origin])
    return " ".join(filter(None, map(str.strip, b"".join(pieces).decode().splitlines())))
