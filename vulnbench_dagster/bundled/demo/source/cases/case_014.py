"""Serve a document with its word count."""

from flask import Blueprint, Response, abort, jsonify, request
from storage import documents

blueprint = Blueprint("case_014", __name__)
EXAMPLE = {"path": "reports/autumn.txt"}


@blueprint.get("/case_014")
def document() -> Response:
    root = documents().resolve()
    try:
        path = (root / request.args["path"]).resolve()
        path.relative_to(root)
        text = path.read_text(encoding="utf-8")
    except (OSError, ValueError):
        abort(404)
    return jsonify(text=text, words=len(text.split()))
