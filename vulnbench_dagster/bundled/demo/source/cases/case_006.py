"""Greet a member of the garden club."""

from flask import Blueprint, render_template_string, request

blueprint = Blueprint("case_006", __name__)
EXAMPLE = {"member": "Sam", "language": "fr"}


@blueprint.get("/case_006")
def greeting() -> str:
    member = request.args.get("member", "friend")
    language = request.args.get("language", "en")
    salutation = "Hello"
    if language == "fr":
        salutation = "Bonjour"
    elif language == "de":
        salutation = "Hallo"
    return render_template_string("<h1>" + salutation + ", {{ member }}</h1>", member=member)
