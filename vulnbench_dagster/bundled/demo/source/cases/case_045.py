"""Show a paint swatch."""

import re

from flask import Blueprint, Response, make_response, request

blueprint = Blueprint("case_045", __name__)
EXAMPLE = {"colour": "2e8b57"}


@blueprint.get("/case_045")
def swatch() -> Response:
    colour = request.args.get("colour", "").removeprefix("#")
    if not re.fullmatch(r"[0-9a-fA-F]{6}", colour):
        colour = "ffffff"
    page = '<div style="background: #' + colour + '">Shade ' + colour.upper() + "</div>"
    return make_response(page)
