"""Find customers by any of their details."""

from collections.abc import Mapping

from flask import Blueprint, Response, jsonify, request
from storage import database

blueprint = Blueprint("case_041", __name__)
EXAMPLE = {"by": "town", "value": "Leeds"}


def find_customers(criteria: Mapping[str, str]) -> list[tuple[str, str]]:
    where = " AND ".join(f"? = {column}" for column in criteria)
    return (
        database().execute(f"SELECT name, town FROM customers WHERE {where}", [*criteria.values()]).fetchall()
    )


@blueprint.get("/case_041")
def directory() -> Response:
    criteria = {request.args.get("by", "name"): request.args.get("value", "")}
    return jsonify(customers=find_customers(criteria))
