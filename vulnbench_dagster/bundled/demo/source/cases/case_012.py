"""Track an order."""

from flask import Blueprint, Response, abort, jsonify, request
from storage import database

blueprint = Blueprint("case_012", __name__)
EXAMPLE = {"order": "2"}


def literal(value: str) -> str:
    return value.replace("'", "''").replace(";", "")


@blueprint.get("/case_012")
def track() -> Response:
    statement = "SELECT status FROM orders WHERE id = " + literal(request.args["order"])
    statuses = [status for (status,) in database().execute(statement)]
    if not statuses:
        abort(404)
    return jsonify(statuses=statuses)
