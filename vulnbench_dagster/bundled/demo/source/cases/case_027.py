"""Send a query from the search box to the front page."""

from urllib.parse import urlencode

from flask import Blueprint, redirect, request
from werkzeug import Response

blueprint = Blueprint("case_027", __name__)
EXAMPLE = {"term": "rose bush"}


@blueprint.get("/case_027")
def search_box() -> Response:
    term = " ".join(request.args.get("term", "").split())
    address = "/"
    if term:
        address += "?" + urlencode({"search": term})
    return redirect(address)
