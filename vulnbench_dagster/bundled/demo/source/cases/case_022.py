"""Work out the area of a lawn."""

import math

from flask import Blueprint, Response, abort, jsonify, request

blueprint = Blueprint("case_022", __name__)
EXAMPLE = {"area": "12 * 4.5"}

SQUARE_METRES_PER_BAG = 20


@blueprint.get("/case_022")
def lawn() -> Response:
    try:
        area = float(eval(request.args["area"], {"pi": math.pi}))
    except (ArithmeticError, NameError, SyntaxError, TypeError, ValueError):
        abort(400)
    return jsonify(area=area, seed_bags=math.ceil(area / SQUARE_METRES_PER_BAG))
