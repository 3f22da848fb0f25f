"""Preview the first lines of a report."""

from itertools import islice
from pathlib import Path

from flask import Blueprint, Response, abort, jsonify, request
from storage import documents

blueprint = Blueprint("case_038", __name__)
EXAMPLE = {"report": "reports/spring.txt"}

PREVIEW_LINES = 3


def relative_name(name: str) -> str:
    return name.replace("\\", "/").replace("../", "").lstrip("/")


@blueprint.get("/case_038")
def preview() -> Response:
    location = f"{documents()}/{relative_name(request.args['report'])}"
    try:
        with Path(location).open(encoding="utf-8") as report:
            lines = [line.rstrip() for line in islice(report, PREVIEW_LINES)]
    except (OSError, ValueError):
        abort(404)
    return jsonify(lines=lines)
