"""Wrap a gift message to the width of a card."""

import subprocess

from flask import Blueprint, Response, request

blueprint = Blueprint("case_046", __name__)
EXAMPLE = {"message": "Happy birthday from all of us"}

CARD_WIDTH = 16


@blueprint.get("/case_046")
def gift_card() -> Response:
    message = request.args.get("message", "")
    script = f'printf "%s" "$1" | fold -s -w {CARD_WIDTH}'
    card = subprocess.run(["sh", "-c", script, "card", message], capture_output=True, timeout=10)
    return Response(card.stdout, mimetype="text/plain")
