"""Measure the returns policy in lines, words or characters."""

import subprocess

from flask import Blueprint, Response, abort, jsonify, request
from storage import documents

blueprint = Blueprint("case_039", __name__)
EXAMPLE = {"unit": "lines"}

UNITS = ("lines", "words", "characters")


@blueprint.get("/case_039")
def measure() -> Response:
    unit = request.args.get("unit", "words")
    if unit not in UNITS:
        abort(400)
    command = "wc -" + unit[0] + " < returns.txt"
    size = subprocess.check_output(command, shell=True, cwd=documents(), text=True, timeout=10)
    return jsonify(size=f"{size.strip()} {unit}")
