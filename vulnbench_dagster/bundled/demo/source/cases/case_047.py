"""Keep a member signed in on this device."""

import secrets
from dataclasses import dataclass, replace

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_047", __name__)
EXAMPLE = {"days": "14"}


@dataclass(frozen=True)
class CookiePolicy:
    https_only: bool = True
    seconds: int = 3600


STANDARD = CookiePolicy()
LONG_LIVED = CookiePolicy(False, 30 * 86400)


@blueprint.get("/case_047")
def remember() -> Response:
    days = request.args.get("days", 0, type=int)
    policy = replace(LONG_LIVED, seconds=min(days, 30) * 86400) if days > 0 else STANDARD
    response = jsonify(remembered_for=policy.seconds)
    response.set_cookie(
        "remember_token",
        secrets.token_hex(20),
        max_age=policy.seconds,
        secure=policy.https_only,
        httponly=True,
    )
    return response
