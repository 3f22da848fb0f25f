"""Tell a shopper that a search found nothing."""

from flask import Blueprint, request

blueprint = Blueprint("case_016", __name__)
EXAMPLE = {"q": "hammock"}


@blueprint.get("/case_016")
def no_results() -> str:
    query = request.args.get("q", "").strip()
    if not query:
        return "<p>Type something to search for.</p>"
    return f"<h1>Search</h1><p>Nothing matches <em>{query}</em>. Try a shorter word.</p>"
