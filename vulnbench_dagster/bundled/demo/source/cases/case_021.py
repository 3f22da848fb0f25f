"""List the catalogue in a chosen order."""

from flask import Blueprint, Response, jsonify, request
from storage import database

blueprint = Blueprint("case_021", __name__)
EXAMPLE = {"sort": "price", "direction": "desc"}


def ordering(column: str, direction: str) -> str:
    match column:
        case "name" | "price" | "department":
            return column + (" DESC" if direction == "desc" else " ASC")
        case _:
            return "id"


@blueprint.get("/case_021")
def catalogue() -> Response:
    clause = ordering(request.args.get("sort", ""), request.args.get("direction", ""))
    rows = database().execute("SELECT name FROM products ORDER BY " + clause).fetchall()
    return jsonify(products=" / ".join(name for (name,) in rows))
