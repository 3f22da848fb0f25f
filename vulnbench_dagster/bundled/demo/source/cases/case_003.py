"""Give the markup of a shop banner, for pasting into a mail."""

from flask import Blueprint, Response, make_response, request

blueprint = Blueprint("case_003", __name__)
EXAMPLE = {"headline": "Spring sale"}

HEADERS = {"Content-Type": "text/plain; charset=utf-8", "X-Content-Type-Options": "nosniff"}


@blueprint.get("/case_003")
def banner() -> Response:
    headline = request.args.get("headline", "Welcome")
    response = make_response(f"<table><tr><td><h1>{headline}</h1></td></tr></table>")
    response.headers.update(HEADERS)
    return response
