"""Resume browsing after checkout."""

import re

from flask import Blueprint, redirect, request
from werkzeug import Response

blueprint = Blueprint("case_026", __name__)
EXAMPLE = {"resume": "/?step=done"}

PAGE = re.compile(r"/(?:[a-z0-9_]+/?)?(?:\?[a-z0-9=&]*)?")


def page_or(address: str, fallback: str) -> str:
    return address if PAGE.fullmatch(address) else fallback


@blueprint.get("/case_026")
def resume() -> Response:
    return redirect(page_or(request.args.get("resume", ""), "/"), code=303)
