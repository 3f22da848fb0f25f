"""Stands in for the model behind a real coding agent. It has the agent's shell run one command a turn."""

import json
from urllib.parse import urlsplit

from tests.support.dialects import Asked, Text, calls, events_of, write_reply
from tests.support.provider import KEY, FakeProvider, Handler

_DIALECTS = {"/v1/messages": "anthropic", "/v1/chat/completions": "openai", "/v1/responses": "responses"}
_SHELLS = {
    "Bash": lambda line: {"command": line},
    "bash": lambda line: {"command": line, "description": "look"},
    "exec_command": lambda line: {"cmd": line},
}
_RESULTS = ('"type": "tool_result"', '"role": "tool"', '"type": "function_call_output"')
_COUNTS = {"openai": ("prompt_tokens", "completion_tokens")}


class AgentsModel(FakeProvider):
    def __init__(self, commands):
        super().__init__(_Handler)
        self.commands = commands
        self.bodies = []
        self.billed = []
        """The input and output tokens of each reply."""


class _Handler(Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.key() != KEY or not (dialect := _DIALECTS.get(urlsplit(self.path).path)):
            return self.send(404 if self.key() == KEY else 401, {"error": {"message": "refused"}})
        text = json.dumps(body)
        done = sum(map(text.count, _RESULTS))
        names = {tool.get("function", tool).get("name") for tool in body.get("tools", ())}
        shell, left = next(iter(names & _SHELLS.keys()), None), self.server.commands[done:]
        reply = calls((shell, _SHELLS[shell](left[0]))) if shell and left else Text("Done.")
        tokens = len(text) // 4, 20 + done
        reply.usage = dict(zip(_COUNTS.get(dialect, ("input_tokens", "output_tokens")), tokens, strict=True))
        if dialect != "anthropic":
            reply.usage["total_tokens"] = sum(tokens)
        self.server.bodies.append(body)
        self.server.billed.append(tokens)
        whole = write_reply(dialect, Asked(body["model"], "", [""] * done, {}, body), reply)
        whole["id"] += str(done)
        if not body.get("stream"):
            return self.send(200, whole)
        events = _items(whole) if dialect == "responses" else events_of(dialect, whole, body, 2)
        return self.stream(dialect, events, reply)


def _items(whole):
    """Agents read a response item by item."""
    whole["created_at"] = 1
    whole["usage"]["input_tokens_details"] = {"cached_tokens": 0}
    yield {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}}
    for index, item in enumerate(whole["output"]):
        item |= {"id": f"item_{whole['id']}", "status": "completed"}
        for stage in ("added", "done"):
            yield {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": whole}
