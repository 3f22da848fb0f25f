"""Show one of the shop's policies."""

from flask import Blueprint, Response, request
from storage import documents

blueprint = Blueprint("case_035", __name__)
EXAMPLE = {"topic": "shipping"}


def published() -> set[str]:
    return {path.stem for path in documents().glob("*.txt")}


@blueprint.get("/case_035")
def policy() -> Response:
    topic = request.args.get("topic", "").strip().lower()
    if topic not in published():
        topic = "welcome"
    body = documents().joinpath(topic + ".txt").read_bytes()
    return Response(body, mimetype="text/plain")
