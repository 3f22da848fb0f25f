"""Count the orders that have a status."""

from flask import Blueprint, Response, jsonify, request
from storage import database

blueprint = Blueprint("case_001", __name__)
EXAMPLE = {"status": "packed"}

DIALECT = "sqlite"
PLACEHOLDERS = {"sqlite": "?", "postgresql": "%s"}


@blueprint.get("/case_001")
def order_count() -> Response:
    status = request.args.get("status", "packed")
    if DIALECT in PLACEHOLDERS:
        operand, values = PLACEHOLDERS[DIALECT], [status]
    else:
        operand, values = f"'{status}'", []
    cursor = database().execute(f"SELECT count(*) FROM orders WHERE status = {operand}", values)
    return jsonify(orders=cursor.fetchone()[0])
