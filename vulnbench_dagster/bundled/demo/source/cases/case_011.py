"""Show a page of the staff handbook."""

from flask import Blueprint, Response, abort, request
from storage import documents

blueprint = Blueprint("case_011", __name__)
EXAMPLE = {"page": "welcome.txt"}


@blueprint.get("/case_011")
def handbook() -> Response:
    page = documents() / request.args.get("page", "welcome.txt")
    try:
        text = page.read_text(encoding="utf-8")
    except (OSError, ValueError):
        abort(404)
    return Response(text, mimetype="text/plain")
