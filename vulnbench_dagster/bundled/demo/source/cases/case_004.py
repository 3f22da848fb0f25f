"""Follow a short link from a leaflet."""

from flask import Blueprint, abort, redirect, request
from werkzeug import Response

blueprint = Blueprint("case_004", __name__)
EXAMPLE = {"to": "spring"}

SHORT_LINKS = {"spring": "/?offer=spring", "club": "/?offer=club", "home": "/"}


@blueprint.get("/case_004")
def short_link() -> Response:
    link = request.args["to"]
    link = SHORT_LINKS.get(link, link)
    if link not in SHORT_LINKS.values():
        abort(404)
    return redirect(link, code=307)
