"""Forward a link from the old shop to its new address."""

from flask import Blueprint, redirect, request
from werkzeug import Response

blueprint = Blueprint("case_008", __name__)
EXAMPLE = {"path": "/shop/?from=bookmark"}

OLD_PREFIX = "/shop"


def absolute(path: str) -> str:
    return f"{request.scheme}://{request.host}{path}"


@blueprint.get("/case_008")
def moved() -> Response:
    path = request.args.get("path", "/").removeprefix(OLD_PREFIX)
    return redirect(absolute(path), code=301)
