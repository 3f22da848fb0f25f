"""Adds Anthropic's Message Batches to the loopback provider."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from tests.support.provider import Drop, FakeProvider, Handler, Status, read_request, write_reply

ROOT = "/v1/messages/batches"


@dataclass
class Unanswered:
    """An item that ends `expired`, `canceled`, or `errored` with this type of error."""

    type: str
    error: str = "api_error"


@dataclass
class Batch:
    id: str
    asked: dict
    results: list
    created_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat())


class BatchService(FakeProvider):
    """`script` also answers the items of a batch, and may return `Unanswered` for them.

    `on_submit` holds what the next submissions get: a `Status` creates no batch, and a `Drop` creates one.
    `on_poll()` returns whether the batch has ended, or a `Status`.
    """

    def __init__(self):
        super().__init__(BatchHandler)
        self.batches = {}
        self.submitted = []
        self.on_submit = []
        self.on_poll = lambda: True

    @property
    def sizes(self):
        return [len(batch.asked) for batch in self.submitted]

    def create(self, requests):
        assert all(re.fullmatch(r"[\w-]{1,64}", item["custom_id"]) for item in requests)
        asked = {item["custom_id"]: read_request("anthropic", item["params"]) for item in requests}
        assert len(asked) == len(requests)
        results = [{"custom_id": item, "result": self.result(asked[item])} for item in reversed(asked)]
        batch = Batch(f"msgbatch_{len(self.submitted) + 1}", asked, results)
        self.batches[batch.id] = batch
        self.submitted.append(batch)
        return batch

    def result(self, asked):
        reply = self.script(asked)
        if isinstance(reply, Unanswered):
            error = {"type": "error", "error": {"type": reply.error, "message": "scripted failure"}}
            return {"type": reply.type} | ({"error": error} if reply.type == "errored" else {})
        return {"type": "succeeded", "message": write_reply("anthropic", asked, reply)}

    def describe(self, batch, ended=False):
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        for line in batch.results:
            counts[line["result"]["type"] if ended else "processing"] += 1
        return {
            "id": batch.id,
            "type": "message_batch",
            "created_at": batch.created_at,
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts,
            "results_url": f"{self.url}{ROOT}/{batch.id}/results" if ended else None,
        }


class BatchHandler(Handler):
    def refuse(self, status):
        self.send(status.code, {"error": {"message": status.body}})

    def do_POST(self):
        if self.path != ROOT:
            return super().do_POST()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fault = self.server.on_submit.pop(0) if self.server.on_submit else None
        if isinstance(fault, Status):
            return self.refuse(fault)
        batch = self.server.create(body["requests"])
        if isinstance(fault, Drop):
            self.close_connection = True
            return None
        return self.send(200, self.server.describe(batch))

    def do_GET(self):
        url = urlsplit(self.path)
        if not url.path.startswith(ROOT):
            return super().do_GET()
        if url.path == ROOT:
            return self.send_page(parse_qs(url.query).get("after_id", [None])[0])
        batch_id, _, part = url.path.removeprefix(f"{ROOT}/").partition("/")
        if not (batch := self.server.batches.get(batch_id)):
            return self.refuse(Status(404))
        if part == "results":
            return self.send(200, "".join(json.dumps(line) + "\n" for line in batch.results))
        state = self.server.on_poll()
        if isinstance(state, Status):
            return self.refuse(state)
        return self.send(200, self.server.describe(batch, state))

    def send_page(self, after):
        """Newest first, and one to a page, so that any search must turn pages."""
        ids = list(reversed(self.server.batches))
        left = ids[ids.index(after) + 1 :] if after else ids
        data = [self.server.describe(self.server.batches[each]) for each in left[:1]]
        self.send(200, {"data": data, "has_more": len(left) > 1, "last_id": next(iter(left), None)})
