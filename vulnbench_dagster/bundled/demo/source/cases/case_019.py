"""Download an attachment."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from flask import Blueprint, Response, abort, request, send_file
from storage import documents

blueprint = Blueprint("case_019", __name__)
EXAMPLE = {"file": "returns.txt"}


@dataclass
class Attachment:
    name: str

    def has_plain_name(self) -> bool:
        return "/" not in self.name and "\\" not in self.name and not self.name.startswith(".")

    def location(self) -> Path:
        return documents() / unquote(self.name)


@blueprint.get("/case_019")
def download() -> Response:
    attachment = Attachment(request.args["file"])
    if not attachment.has_plain_name():
        abort(400)
    if not attachment.location().is_file():
        abort(404)
    return send_file(attachment.location(), mimetype="text/plain", as_attachment=True)
