"""Export the seasonal report under a name of the reader's choice."""

from flask import Blueprint, Response, request, send_file
from storage import documents

blueprint = Blueprint("case_005", __name__)
EXAMPLE = {"name": "figures.txt"}


def export_plan(name: str) -> tuple[str, str]:
    return "reports/spring.txt", "".join(name.split()) or "report.txt"


@blueprint.get("/case_005")
def export() -> Response:
    stored, offered = export_plan(request.args.get("name", ""))
    return send_file(documents() / stored, mimetype="text/plain", as_attachment=True, download_name=offered)
