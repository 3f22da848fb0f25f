"""Print a shelf label in capitals."""

import re
import subprocess

from flask import Blueprint, Response, abort, request

blueprint = Blueprint("case_007", __name__)
EXAMPLE = {"text": "garden tools"}

OPERATORS = re.compile(r"[;&|<>`\"\n]")


@blueprint.get("/case_007")
def shelf_label() -> Response:
    text = request.args.get("text", "")
    if OPERATORS.search(text):
        abort(400)
    script = f'printf "%s" "{text}" | tr a-z A-Z'
    printed = subprocess.run(["sh", "-c", script], capture_output=True, timeout=10)
    return Response(printed.stdout, mimetype="text/plain")
