"""Which variables a piece of code defines, changes and uses."""

from collections.abc import Iterator

from tree_sitter import Node

from vulnbench_dagster.analysis.flow.graph import Accesses
from vulnbench_dagster.analysis.flow.scopes import is_inner_scope, node_types, scope_of
from vulnbench_dagster.analysis.languages import text_of

Roles = tuple[str, ...]
_USE: Roles = ("uses",)
_DEFINE: Roles = ("defines",)

_VARIABLES = node_types(
    """identifier variable_name this shorthand_property_identifier
    shorthand_property_identifier_pattern"""
)
_NOT_CODE = node_types(
    """type type_name type_annotation import_statement import_from_statement import_declaration
    import_directive package_declaration event_definition error_declaration struct_declaration"""
)
# The field that holds what a node binds, and the nodes that bind so.
_BINDERS = {
    "left": """assignment assignment_expression reference_assignment_expression augmented_assignment
        augmented_assignment_expression for_statement for_in_statement assignment_pattern
        object_assignment_pattern yul_variable_declaration""",
    "name": """variable_declarator named_expression formal_parameter catch_formal_parameter resource
        enhanced_for_statement instanceof_expression simple_parameter variadic_parameter parameter
        property_promotion_parameter static_variable_declaration property_element variable_declaration
        state_variable_declaration constant_variable_declaration default_parameter typed_default_parameter
        catch_clause""",
    "pattern": "required_parameter optional_parameter",
    "parameter": "catch_clause",
    "alias": "as_pattern",
}
_BINDINGS = {(kind, field) for field, kinds in _BINDERS.items() for kind in kinds.split()}
_PARTS = node_types(
    """attribute field_access member_expression member_access_expression subscript subscript_expression
    array_access"""
)
_CALLS = frozenset({"call", "call_expression", "method_invocation", "member_call_expression"})
# Fields that hold the name of a member, a method or a keyword argument.
_NAMES = frozenset({"name", "attribute", "field", "property"})
_DEFAULTS = frozenset({"value", "default_value", "right", "decorator"})


def accesses_of(node: Node, end: int) -> Accesses:
    """Of the part of a node before the byte `end`. Inner scopes have their own."""
    found = Accesses(calls=_receiver(node))
    pending = [(node, _USE)]
    while pending:
        part, roles = pending.pop()
        if part.type in _VARIABLES:
            for role in roles:
                getattr(found, role).add(text_of(part))
        elif part.type not in _NOT_CODE and not is_inner_scope(part, node, end):
            pending.extend(pair for pair in _children(part, roles) if pair[0].start_byte < end)
    return found


def _children(node: Node, roles: Roles) -> Iterator[tuple[Node, Roles]]:
    for index, child in enumerate(node.children):
        field = node.field_name_for_child(index)
        if (node.type, field) in _BINDINGS:
            yield child, _USE + _DEFINE if _is_compound_assignment(node) else _DEFINE
        elif field in ("parameters", "parameter"):
            if scope_of(node):
                yield child, _DEFINE
        elif node.type == "update_expression":
            yield child, _USE + _DEFINE
        elif node.type == "case_pattern" or _follows_as(node, index):
            yield child, _DEFINE
        elif field in _NAMES and child.type != "variable_name":
            continue
        elif node.type in _PARTS:
            yield child, ("uses", "changes") if index == 0 and roles != _USE else _USE
        else:
            yield child, _USE if field in _DEFAULTS and node.type != "pair_pattern" else roles


def _is_compound_assignment(node: Node) -> bool:
    operator = node.child_by_field_name("operator")
    return node.type.startswith("augmented") or (
        node.type == "assignment_expression" and operator is not None and operator.type != "="
    )


def _follows_as(node: Node, index: int) -> bool:
    return node.type == "foreach_statement" and node.children[index - 1].type == "as"


def _receiver(statement: Node) -> set[str]:
    """`items` in the statement `items.add(x)`, and in `items.add(x).add(y)`."""
    if statement.type != "expression_statement":
        return set()
    node, path = statement, []
    while node.type in {*_CALLS, *_PARTS, "expression", "expression_statement"} and node.named_children:
        path.append(node)
        node = node.named_children[0]
    is_method = any(part.type in _PARTS or part.child_by_field_name("object") for part in path)
    is_call = any(part.type in _CALLS for part in path)
    return {text_of(node)} if node.type in _VARIABLES and is_method and is_call else set()
