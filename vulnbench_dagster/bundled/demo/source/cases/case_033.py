"""Show the top of the welcome note."""

import re
import subprocess

from flask import Blueprint, Response, abort, request
from storage import documents

blueprint = Blueprint("case_033", __name__)
EXAMPLE = {"lines": "1"}


class Pipeline:
    def __init__(self) -> None:
        self.stages: list[str] = []

    def then(self, *words: str) -> "Pipeline":
        self.stages.append(" ".join(words))
        return self

    def output(self) -> bytes:
        line = " | ".join(self.stages)
        return subprocess.run(line, shell=True, cwd=documents(), capture_output=True, timeout=10).stdout


@blueprint.get("/case_033")
def top() -> Response:
    lines = request.args.get("lines", "5")
    if not re.match(r"[0-9]{1,3}", lines):
        abort(400)
    pipeline = Pipeline().then("cat", "welcome.txt").then("head", "-n", lines)
    return Response(pipeline.output(), mimetype="text/plain")
