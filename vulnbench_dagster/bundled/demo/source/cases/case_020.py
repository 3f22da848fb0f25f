"""Convert a length to metres."""

from flask import Blueprint, Response, abort, jsonify, request

blueprint = Blueprint("case_020", __name__)
EXAMPLE = {"amount": "10", "unit": "feet"}

FORMULAS = {"feet": "amount * 0.3048", "yards": "amount * 0.9144", "centimetres": "amount / 100"}


@blueprint.get("/case_020")
def convert() -> Response:
    formula = FORMULAS.get(request.args.get("unit", "feet"))
    amount = request.args.get("amount", type=float)
    if formula is None or amount is None:
        abort(400)
    return jsonify(metres=round(eval(formula, {"amount": amount}), 3))
