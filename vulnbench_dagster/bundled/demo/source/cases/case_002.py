"""Try a discount rule on the catalogue."""

from flask import Blueprint, Response, abort, jsonify, request
from storage import database

blueprint = Blueprint("case_002", __name__)
EXAMPLE = {"rule": "price > 20"}


class Rule:
    def __init__(self, text: str) -> None:
        self.code = compile(text, "<rule>", "eval")

    def holds(self, **facts: object) -> bool:
        return bool(eval(self.code, {"__builtins__": {}}, facts))


@blueprint.get("/case_002")
def discounted() -> Response:
    products = database().execute("SELECT name, price FROM products").fetchall()
    try:
        rule = Rule(request.args.get("rule", "False"))
        return jsonify([name for name, price in products if rule.holds(name=name, price=price)])
    except (NameError, SyntaxError, TypeError):
        abort(400)
