"""Ollama's own chat API, the only one on which it can be told not to cut a prompt."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from vulnbench_dagster.core.chat import Completion, Message, Request, ToolCall
from vulnbench_dagster.providers.wire import (
    arguments_of,
    call_id,
    given,
    is_bound,
    kept,
    kept_in,
    tool_names,
    unfinished,
)
from vulnbench_dagster.providers.wire.chat import functions

_IGNORED_SCHEMA = (
    "Ollama did not hold the model to the schema. Some versions ignore it for a thinking model that is told "
    "not to think: upgrade Ollama, or let the model think."
)


def body(name: str, request: Request, think: bool | str | None, **sampling: Any) -> dict[str, Any]:
    names = tool_names(request)
    return given(
        model=name,
        messages=[_message(message, names) for message in request.messages],
        format=request.schema if is_bound(request) else None,
        tools=functions(request) if request.may_call_tools else None,
        stream=True,
        think=think,
        # Without these the server drops the start of a long prompt and still answers 200.
        truncate=False,
        shift=False,
        options=given(**sampling),
    )


def as_generation(chat: Mapping[str, Any]) -> dict[str, Any] | None:
    """The same request for `/api/generate`, which fills in the same template. It takes no conversation."""
    system, *rest = chat["messages"]
    if system["role"] != "system" or {message["role"] for message in rest} != {"user"}:
        return None
    prompt = "\n\n".join(message["content"] for message in rest)
    settings = {name: value for name, value in chat.items() if name != "messages"}
    return settings | {"system": system["content"], "prompt": prompt}


def _message(message: Message, names: Mapping[str | None, str]) -> dict[str, Any]:
    calls = [
        {"id": call.id, "function": {"name": call.name, "arguments": arguments_of(call)}}
        for call in message.tool_calls
    ]
    return given(
        role=message.role,
        content=message.content,
        thinking=kept_in(message, "ollama"),
        tool_calls=calls or None,
        tool_call_id=message.tool_call_id,
        tool_name=names.get(message.tool_call_id),
    )


def completion(events: Iterable[Mapping[str, Any]], request: Request, context: int | None) -> Completion:
    received = list(events)
    if not (received and (last := received[-1]).get("done")):
        raise unfinished()
    pieces = [event.get("message") or {"content": event["response"]} for event in received]
    text, thinking = ("".join(piece.get(part) or "" for piece in pieces) for part in ("content", "thinking"))
    calls = [call["function"] for piece in pieces for call in piece.get("tool_calls") or ()]
    # A server too old to know `truncate` shows the cut only by a prompt that fills the context.
    cut = last.get("done_reason") == "length" or (context and (last.get("prompt_eval_count") or 0) >= context)
    ignored = is_bound(request) and _shows_no_schema(text, request.schema)
    return Completion(
        text=text,
        status="truncated" if cut else "ok",
        stop_reason=last.get("done_reason"),
        input_tokens=last.get("prompt_eval_count"),
        output_tokens=last.get("eval_count"),
        served_model=last.get("model"),
        reply_format="schema" if is_bound(request) and not ignored else "prompt",
        advice=_IGNORED_SCHEMA if ignored else None,
        tool_calls=tuple(
            ToolCall(call_id(request, number), call["name"], json.dumps(call.get("arguments") or {}))
            for number, call in enumerate(calls)
        ),
        native=kept("ollama", thinking),
    )


def _shows_no_schema(text: str, schema: Mapping[str, Any]) -> bool:
    """Under a schema a reply opens as an object, and has the required keys if it is whole."""
    if text.lstrip()[:1] not in ("{", ""):
        return True
    try:
        return not json.loads(text).keys() >= set(schema.get("required", ()))
    except ValueError:
        return False
