"""Preview a product review."""

import re

from flask import Blueprint, render_template_string, request
from markupsafe import Markup

blueprint = Blueprint("case_029", __name__)
EXAMPLE = {"review": "A *sturdy* spade"}

PAGE = "<h2>Your review</h2><blockquote>{{ body }}</blockquote>"
SCRIPT_TAG = re.compile(r"</?script[^>]*>", re.IGNORECASE)
EMPHASIS = re.compile(r"\*(\w+)\*")


@blueprint.get("/case_029")
def review_preview() -> str:
    text = SCRIPT_TAG.sub("", request.args.get("review", ""))
    return render_template_string(PAGE, body=Markup(EMPHASIS.sub(r"<em>\1</em>", text)))
