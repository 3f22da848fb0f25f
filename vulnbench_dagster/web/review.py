"""The review page: one card of a desk at a time."""

import threading
from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, request
from pydantic import ValidationError

from vulnbench_dagster.core.errors import VulnbenchError, explain
from vulnbench_dagster.review.desk import Answer, Desk, Overtaken


def review_pages(desk: Desk[Any]) -> Blueprint:
    pages = Blueprint("review", __name__, static_folder="static", static_url_path="")
    one_at_a_time = threading.Lock()

    @pages.errorhandler(VulnbenchError)
    @pages.errorhandler(ValidationError)
    @pages.errorhandler(OSError)
    def refuse(error: Exception) -> tuple[dict[str, str], int]:
        message = explain(error) if isinstance(error, ValidationError) else str(error)
        return {"error": message}, 409 if isinstance(error, Overtaken) else 400

    @pages.get("/")
    def page() -> Response:
        return pages.send_static_file("review.html")

    @pages.get("/card")
    def card() -> dict[str, Any]:
        """The one with this `id`; else the one at `place` among the open, or the `decided`."""
        with one_at_a_time:
            queues = [desk.queue(), desk.queue(decided=True)]
            id = request.args.get("id")
            is_decided = id in queues[1] or (id not in queues[0] and "decided" in request.args)
            queue = queues[is_decided]
            place = queue.index(id) if id in queue else request.args.get("place", 0, int) % max(len(queue), 1)
            found = desk.card(queue[place]) if queue else None
        return {
            **{name: getattr(desk, name) for name in ("target", "question", "choices", "has_code")},
            "open": len(queues[0]),
            "decided": len(queues[1]),
            "is_decided": is_decided,
            "place": place,
            "card": found and asdict(found) | {"answer": found.answer and found.answer.model_dump()},
        }

    @pages.post("/decide")
    def decide() -> dict[str, str]:
        with one_at_a_time:
            return {"change": desk.decide(Answer.model_validate(request.json))}

    @pages.post("/undo")
    def undo() -> dict[str, str]:
        with one_at_a_time:
            desk.undo(str(request.json))
        return {}

    return pages
