"""Give a supplier a pass for the stock pages."""

import secrets

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_048", __name__)
EXAMPLE = {"supplier": "Northern Seeds"}

ENVIRONMENT = "production"


@blueprint.get("/case_048")
def supplier_pass() -> Response:
    response = jsonify(supplier=request.args["supplier"])
    token = secrets.token_hex(24)
    if ENVIRONMENT == "development":
        response.set_cookie("supplier_pass", token, secure=False, httponly=True)
    else:
        response.set_cookie("supplier_pass", token, secure=True, httponly=True, samesite="Strict")
    return response
