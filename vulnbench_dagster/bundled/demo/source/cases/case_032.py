"""Start a shopper's session."""

import secrets

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_032", __name__)
EXAMPLE = {"shopper": "Ada"}


@blueprint.get("/case_032")
def start_session() -> Response:
    response = jsonify(welcome=request.args.get("shopper", "guest"))
    response.set_cookie("session_id", secrets.token_urlsafe(24), httponly=True, samesite="Lax")
    return response
