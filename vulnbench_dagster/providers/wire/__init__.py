"""The forms of requests and replies, one file for each API. Several providers may speak one."""

import json
from itertools import groupby
from typing import Any

from vulnbench_dagster.core.chat import Message, Request, ToolCall
from vulnbench_dagster.providers.failures import Lost


def kept(api: str, parts: Any) -> str | None:
    """A turn's `native`: what this API wants back in the next request."""
    return json.dumps({api: parts}) if parts else None


def kept_in(message: Message, api: str) -> Any:
    return json.loads(message.native).get(api) if message.native else None


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """For an API that takes them as an object. The tool's result has told the model of invalid ones."""
    try:
        arguments = json.loads(call.arguments)
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


def call_id(request: Request, position: int) -> str:
    """For a server that gives none. It is unique in its conversation."""
    return f"call_{len(request.messages)}_{position}"


def tool_names(request: Request) -> dict[str | None, str]:
    return {call.id: call.name for message in request.messages for call in message.tool_calls}


def turns(request: Request) -> list[tuple[bool, list[Message]]]:
    """Runs of messages after the system's, each with whether they are the assistant's."""
    spoken = (message for message in request.messages if message.role != "system")
    return [(own, list(run)) for own, run in groupby(spoken, lambda message: message.role == "assistant")]


def is_bound(request: Request) -> bool:
    """Whether to enforce the schema. Most servers do so in a way that leaves no room for a tool call."""
    return bool(request.schema) and not request.may_call_tools


def given(**parameters: Any) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}


def unfinished() -> Lost:
    return Lost("The reply ended early, or is of another form.")
