"""Preview the note that goes out with a parcel."""

import html

from flask import Blueprint, render_template_string, request

blueprint = Blueprint("case_037", __name__)
EXAMPLE = {"closing": "Happy planting"}


@blueprint.get("/case_037")
def parcel_note() -> str:
    paragraphs = ["Thank you for shopping at {{ shop }}."]
    if closing := request.args.get("closing"):
        paragraphs.append(html.escape(closing, quote=False))
    layout = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return render_template_string(layout, shop="Fern and Spade")
