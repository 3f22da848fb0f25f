"""Price a basket of products."""

from flask import Blueprint, Response, jsonify, request
from storage import database

blueprint = Blueprint("case_023", __name__)
EXAMPLE = {"products": "spade,trowel"}

MAX_ITEMS = 50


@blueprint.get("/case_023")
def basket() -> Response:
    names = request.args.get("products", "").split(",")[:MAX_ITEMS]
    slots = ", ".join("?" for _ in names)
    (total,) = (
        database().execute(f"SELECT sum(price) FROM products WHERE name IN ({slots})", names).fetchone()
    )
    return jsonify(total=total or 0)
