"""Open a till for a shift."""

import secrets

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_018", __name__)
EXAMPLE = {"till": "3"}

SHIFT_SECONDS = 8 * 3600


def cookie_line(name: str, value: str) -> str:
    attributes = ["Path=/", f"Max-Age={SHIFT_SECONDS}", "HttpOnly", "SameSite=Strict"]
    return "; ".join([f"{name}={value}", *attributes])


@blueprint.get("/case_018")
def open_till() -> Response:
    response = jsonify(till=request.args.get("till", 1, type=int))
    response.headers.add("Set-Cookie", cookie_line("till_token", secrets.token_hex(16)))
    return response
