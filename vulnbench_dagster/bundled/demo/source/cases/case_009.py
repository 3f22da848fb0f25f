"""Add up the lines of a till receipt."""

import ast

from flask import Blueprint, Response, abort, jsonify, request

blueprint = Blueprint("case_009", __name__)
EXAMPLE = {"sum": "14 + 8 - 3"}

GRAMMAR = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.USub)


def is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float)
    return isinstance(node, GRAMMAR)


@blueprint.get("/case_009")
def receipt() -> Response:
    text = request.args["sum"][:200]
    try:
        tree = ast.parse(text, mode="eval")
    except (SyntaxError, ValueError):
        abort(400)
    if not all(map(is_arithmetic, ast.walk(tree))):
        abort(400)
    return jsonify(total=eval(text))
