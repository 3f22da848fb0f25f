"""Count the lines of the shipping policy that mention a word."""

import subprocess

from flask import Blueprint, Response, jsonify, request
from storage import documents

blueprint = Blueprint("case_042", __name__)
EXAMPLE = {"word": "parcel"}


@blueprint.get("/case_042")
def mentions() -> Response:
    word = request.args["word"]
    result = subprocess.run(
        f"grep -c -i -F -e '{word}' shipping.txt",
        shell=True,
        cwd=documents(),
        capture_output=True,
        text=True,
        timeout=10,
    )
    return jsonify(lines=result.stdout.strip())
