"""Close the holiday notice and carry on."""

from flask import Blueprint, redirect, request
from werkzeug import Response

blueprint = Blueprint("case_017", __name__)
EXAMPLE = {"next": "/?notice=closed"}


@blueprint.get("/case_017")
def close_notice() -> Response:
    destination = request.args.get("next") or "/"
    response = redirect(destination, code=303)
    response.cache_control.no_store = True
    return response
