"""Go back to the page that a shopper came from."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

blueprint = Blueprint("case_024", __name__)
EXAMPLE = {"back": "/?from=basket"}


def is_local(address: str) -> bool:
    return address.startswith("/") and "://" not in address


@blueprint.get("/case_024")
def go_back() -> Response:
    for candidate in request.args.getlist("back"):
        if is_local(candidate):
            return redirect(candidate)
    return redirect(url_for("index"))
