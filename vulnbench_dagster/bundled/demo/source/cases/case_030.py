"""List the products of a department."""

from flask import Blueprint, Response, jsonify, request
from storage import database

blueprint = Blueprint("case_030", __name__)
EXAMPLE = {"department": "tools"}


@blueprint.get("/case_030")
def department_products() -> Response:
    department = request.args.get("department", "tools")
    rows = database().execute(f"SELECT name, price FROM products WHERE department = '{department}'")
    return jsonify([{"name": name, "price": price} for name, price in rows])
