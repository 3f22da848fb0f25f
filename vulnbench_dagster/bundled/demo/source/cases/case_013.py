"""Begin a checkout."""

import secrets
from typing import Any

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_013", __name__)
EXAMPLE = {"delivery": "express"}


def cookie_options(**overrides: Any) -> dict[str, Any]:
    return dict.fromkeys(("httponly", "secure"), True) | {"samesite": "Lax"} | overrides


@blueprint.get("/case_013")
def checkout() -> Response:
    express = request.args.get("delivery") == "express"
    response = jsonify(delivery_days=1 if express else 4)
    response.set_cookie("checkout_token", secrets.token_urlsafe(24), **cookie_options(max_age=900))
    return response
