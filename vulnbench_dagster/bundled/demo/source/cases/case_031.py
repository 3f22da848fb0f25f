"""Draw the breadcrumb trail of a department."""

from flask import Blueprint, request
from markupsafe import Markup

blueprint = Blueprint("case_031", __name__)
EXAMPLE = {"trail": "Garden/Tools"}


@blueprint.get("/case_031")
def breadcrumbs() -> str:
    steps = request.args.get("trail", "Home").split("/")
    crumb = Markup('<li title="{0}">{0}</li>')
    return Markup("<ol>{}</ol>").format(Markup("").join(crumb.format(step) for step in steps))
