"""What the meter must know of each API: its paths, its settings, and where its replies give their tokens."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.providers.endpoint import DONE
from vulnbench_dagster.providers.wire import chat, messages, ollama_chat, responses
from vulnbench_dagster.providers.wire.habits import Habits

ApiName = Literal["anthropic", "openai-chat", "openai-responses", "ollama"]
Events = Sequence[Mapping[str, Any]]

# The readers take these for what they say of the reply's form, which the meter does not keep.
_ANY = Request((), {})
_HABITS = Habits("max_tokens")
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_SAID = ("system", "instructions", "messages", "input", "prompt")
# What agents add that differs in each run: the day, and the id and time of a command.
_PASSING = re.compile(
    r"Today's date is [\d-]+|Today's date: \w+ \w+ \d+ \d+|<current_date>[\d-]+"
    r"|Chunk ID: \w+|Wall time:? [\d.]+ seconds"
)


@dataclass(frozen=True)
class Api:
    name: ApiName
    paths: tuple[str, ...]
    """Those that are paid for."""
    read: Callable[[Events], Completion]
    settings: Mapping[str, tuple[str, ...]]
    """Where each of a model's settings goes in a request."""

    def streams(self, body: Mapping[str, Any]) -> bool:
        return bool(body.get("stream", self.name == "ollama"))

    @property
    def stream_type(self) -> str:
        return "application/x-ndjson" if self.name == "ollama" else "text/event-stream"

    def framed(self, event: Mapping[str, Any]) -> str:
        if self.name == "ollama":
            return f"{json.dumps(event)}\n"
        title = f"event: {event['type']}\n" if "type" in event else ""
        return f"{title}data: {json.dumps(event) if event else '[DONE]'}\n\n"


def _ollama(events: Events) -> Completion:
    as_chat = [{"message": {"content": event.get("response")}, **event} for event in events]
    return ollama_chat.completion(as_chat, _ANY, None)


APIS = (
    Api(
        "anthropic",
        ("/v1/messages",),
        lambda events: messages.completion(messages.assembled(deepcopy(events))),  # it fills them in
        {"effort": ("output_config", "effort")},
    ),
    Api(
        "openai-chat",
        ("/v1/chat/completions",),
        lambda events: chat.completion([event or DONE for event in events], _ANY, _HABITS),
        {"effort": ("reasoning_effort",), "temperature": ("temperature",)},
    ),
    Api(
        "openai-responses",
        ("/v1/responses",),
        lambda events: responses.completion(events, _ANY, _HABITS),
        {"effort": ("reasoning", "effort"), "temperature": ("temperature",)},
    ),
    Api(
        "ollama",
        ("/api/chat", "/api/generate"),
        _ollama,
        {"temperature": ("options", "temperature"), "num_ctx": ("options", "num_ctx")},
    ),
)
SETTINGS = frozenset(name for api in APIS for name in api.settings)


def longest_reply(body: Mapping[str, Any]) -> int | None:
    return next((limit for name in _LIMITS if isinstance(limit := body.get(name), int) and limit > 0), None)


def as_messages(body: Mapping[str, Any]) -> list[dict[str, str]]:
    """All that a request says to the model, in the journal's form."""
    said = []
    for name in filter(body.get, _SAID):
        role = "system" if name in ("system", "instructions") else "user"
        for item in body[name] if isinstance(body[name], list) else [body[name]]:
            if isinstance(item, dict) and item.keys() - {"id", "type"}:
                item = {field: value for field, value in item.items() if field != "id"}  # which is random
            fields = item if isinstance(item, dict) else {"content": item}
            is_plain = isinstance(fields.get("content"), str) and fields.keys() <= {"role", "content"}
            text = fields["content"] if is_plain else json.dumps(item, ensure_ascii=False)
            said.append({"role": str(fields.get("role", role)), "content": text})
    return said


def as_in_any_run(request: Mapping[str, Any]) -> dict[str, Any]:
    """For the journal's key. Without it an agent that a budget stops would pay from the start each time."""
    said = [each | {"content": _PASSING.sub("", each["content"])} for each in request["messages"]]
    return {**request, "messages": said}


def beside_messages(body: Mapping[str, Any]) -> dict[str, Any]:
    """But for what names the tool's session, which changes no reply."""
    passing = ("tools", "metadata", "client_metadata", "user", "prompt_cache_key", "safety_identifier")
    return {name: value for name, value in body.items() if name not in (*_SAID, *passing)}
