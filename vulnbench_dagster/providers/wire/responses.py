"""OpenAI's Responses API. Some models have no other, and only here does reasoning outlast a tool call."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from vulnbench_dagster.core.chat import Completion, Message, Request, ToolCall
from vulnbench_dagster.core.findings import UnitStatus
from vulnbench_dagster.providers.failures import ErrorEvent
from vulnbench_dagster.providers.options import Options
from vulnbench_dagster.providers.wire import given, kept, kept_in, unfinished
from vulnbench_dagster.providers.wire.chat import tokens
from vulnbench_dagster.providers.wire.habits import Habits

_STATUS: dict[str, UnitStatus] = {
    "completed": "ok",
    "max_output_tokens": "truncated",
    "reasoning_deadline_exceeded": "truncated",
    "content_filter": "refused",
}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def body(name: str, options: Options, request: Request, habits: Habits) -> dict[str, Any]:
    formats = {
        "schema": {"type": "json_schema", "name": "reply", "strict": True, "schema": request.schema},
        "json": {"type": "json_object"},
    }
    chosen = formats.get(habits.reply_format(request))
    return given(
        model=name,
        input=[item for message in request.messages for item in _items(message)],
        text=chosen and {"format": chosen},
        max_output_tokens=options.max_tokens,
        temperature=options.temperature,
        reasoning=options.effort and {"effort": options.effort},
        tools=[{"type": "function", "strict": False, **asdict(tool)} for tool in request.tools] or None,
        tool_choice="none" if request.tools and request.must_answer else None,
        # By default OpenAI keeps each request, and so the user's source.
        store=False,
        include=["reasoning.encrypted_content"] if request.tools and habits.reasons else None,
        stream=habits.streams or None,
    )


def _items(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}]
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in message.tool_calls
    ]
    text = [{"role": message.role, "content": message.content}] if message.content or not calls else []
    return kept_in(message, "responses") or text + calls


def completion(events: Iterable[Mapping[str, Any]], request: Request, habits: Habits) -> Completion:
    reply = None
    for event in events:
        if event.get("type") in _LAST_EVENTS or event.get("object") == "response":
            reply = event.get("response", event)
    if not reply:
        raise unfinished()
    if reply.get("error"):
        raise ErrorEvent({"error": reply["error"]}, begun=True)
    items = reply["output"]
    # A model may comment on its work before it answers.
    said = [item for item in items if item["type"] == "message"]
    parts = said[-1]["content"] if said else []
    refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
    stop_reason = (reply.get("incomplete_details") or {}).get("reason") or reply["status"]
    return Completion(
        text=refusal or "".join(part["text"] for part in parts if part["type"] == "output_text"),
        status="refused" if refusal else _STATUS.get(stop_reason, "malformed"),
        stop_reason=stop_reason,
        served_model=reply.get("model"),
        reply_format=habits.reply_format(request),
        tool_calls=tuple(
            ToolCall(item["call_id"], item["name"], item["arguments"])
            for item in items
            if item["type"] == "function_call"
        ),
        native=kept("responses", any(item.get("encrypted_content") for item in items) and items),
        **tokens(reply.get("usage") or {}, "input", "output"),
    )
