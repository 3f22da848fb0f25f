"""Hold a place in a workshop."""

import uuid
from http.cookies import SimpleCookie

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_044", __name__)
EXAMPLE = {"workshop": "pruning"}


@blueprint.get("/case_044")
def booking() -> Response:
    jar = SimpleCookie()
    jar["booking_key"] = uuid.uuid4().hex
    morsel = jar["booking_key"]
    morsel.update({"path": "/", "max-age": "1800"})
    for flag in ("httponly", "secure"):
        morsel[flag] = True
    response = jsonify(held=request.args.get("workshop", "composting"))
    response.headers["Set-Cookie"] = morsel.OutputString()
    return response
