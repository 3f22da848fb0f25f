"""Fill in the newsletter form."""

import html

from flask import Blueprint, request

blueprint = Blueprint("case_028", __name__)
EXAMPLE = {"nickname": "Robin"}


def field(name: str, value: str) -> str:
    return f'<label>{name.title()} <input name="{name}" value="{html.escape(value, quote=False)}"></label>'


@blueprint.get("/case_028")
def newsletter() -> str:
    rows = [field(name, request.args.get(name, "")) for name in ("nickname", "town")]
    return "<form>" + "".join(rows) + "<button>Join</button></form>"
