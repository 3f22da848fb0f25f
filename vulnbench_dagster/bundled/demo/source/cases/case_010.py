"""Sort a comma-separated shopping list."""

import shlex
import subprocess

from flask import Blueprint, Response, jsonify, request

blueprint = Blueprint("case_010", __name__)
EXAMPLE = {"items": "twine,bulbs,rake"}


def run(template: str, words: list[str]) -> list[str]:
    line = template.format(" ".join(map(shlex.quote, words)))
    return subprocess.run(line, shell=True, capture_output=True, text=True, timeout=10).stdout.splitlines()


@blueprint.get("/case_010")
def shopping_list() -> Response:
    items = [item.strip() for item in request.args["items"].split(",")]
    return jsonify(order=" / ".join(run("printf '%s\\n' {} | sort -u", items)))
