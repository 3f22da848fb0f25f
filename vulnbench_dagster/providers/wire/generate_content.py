"""Gemini's API, in the words of Google's SDK."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from vulnbench_dagster.core.chat import Completion, Message, Request, ToolCall
from vulnbench_dagster.core.findings import UnitStatus
from vulnbench_dagster.providers.options import Options
from vulnbench_dagster.providers.wire import (
    arguments_of,
    call_id,
    given,
    is_bound,
    kept,
    kept_in,
    tool_names,
    turns,
    unfinished,
)

_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION")
_STATUS: dict[str | None, UnitStatus] = {
    "STOP": "ok",
    "MAX_TOKENS": "truncated",
    **dict.fromkeys(_FILTERS, "refused"),
}


def config(options: Options, request: Request) -> dict[str, Any]:
    bound = is_bound(request)
    tools = [
        {"name": tool.name, "description": tool.description, "parameters_json_schema": tool.parameters}
        for tool in request.tools
    ]
    thinking = {"thinking_budget": 0} if options.effort == "none" else given(thinking_level=options.effort)
    system = "\n\n".join(message.content for message in request.messages if message.role == "system")
    return given(
        system_instruction=system or None,
        max_output_tokens=options.max_tokens,
        temperature=options.temperature,
        thinking_config=thinking or None,
        response_mime_type="application/json" if bound else None,
        response_json_schema=request.schema if bound else None,
        tools=[{"function_declarations": tools}] if request.may_call_tools else None,
        automatic_function_calling={"disable": True},
    )


def contents(request: Request) -> list[dict[str, Any]]:
    names = tool_names(request)
    # A result names its call's id only if the server gave one.
    parts = [part for message in request.messages for part in kept_in(message, "gemini") or ()]
    ids = {part.get("function_call", {}).get("id") for part in parts}

    def parts_of(message: Message) -> list[dict[str, Any]]:
        if message.role == "tool":
            result = given(
                id=message.tool_call_id if message.tool_call_id in ids else None,
                name=names[message.tool_call_id],
                response={"output": message.content},
            )
            return [{"function_response": result}]
        calls = [
            {"function_call": {"name": call.name, "args": arguments_of(call)}} for call in message.tool_calls
        ]
        return kept_in(message, "gemini") or [{"text": message.content}] * bool(message.content) + calls

    return [
        {"role": "model" if own else "user", "parts": [part for message in run for part in parts_of(message)]}
        for own, run in turns(request)
    ]


def completion(chunks: Iterable[Mapping[str, Any]], request: Request) -> Completion:
    parts: list[dict[str, Any]] = []
    usage: Mapping[str, Any] = {}
    stop_reason = blocked = model = None
    for chunk in chunks:
        usage, model = chunk.get("usage_metadata", usage), chunk.get("model_version", model)
        blocked = chunk.get("prompt_feedback", {}).get("block_reason", blocked)
        for candidate in chunk.get("candidates", ()):
            parts += candidate.get("content", {}).get("parts", ())
            stop_reason = candidate.get("finish_reason", stop_reason)
    if not (stop_reason or blocked):
        raise unfinished()
    calls = [part["function_call"] for part in parts if "function_call" in part]
    inputs, thoughts = usage.get("prompt_token_count"), usage.get("thoughts_token_count")
    outputs = usage.get("candidates_token_count", 0) + (thoughts or 0)
    return Completion(
        text="".join(part.get("text", "") for part in parts if not part.get("thought")),
        status="refused" if blocked else _STATUS.get(stop_reason, "malformed"),
        stop_reason=blocked or stop_reason,
        input_tokens=inputs,
        output_tokens=None if inputs is None else max(outputs, usage.get("total_token_count", 0) - inputs),
        cache_read_tokens=usage.get("cached_content_token_count", 0),
        reasoning_tokens=thoughts,
        served_model=model,
        reply_format="schema" if is_bound(request) else "prompt",
        tool_calls=tuple(
            ToolCall(
                call.get("id") or call_id(request, number), call["name"], json.dumps(call.get("args", {}))
            )
            for number, call in enumerate(calls)
        ),
        native=kept("gemini", [part for part in parts if any(part.values())]),
    )
