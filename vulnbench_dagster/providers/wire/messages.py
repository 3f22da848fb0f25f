"""Anthropic's Messages API, which Bedrock and Vertex speak too."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from vulnbench_dagster.core.chat import Completion, Message, Request, ToolCall
from vulnbench_dagster.core.findings import UnitStatus
from vulnbench_dagster.providers.options import Options
from vulnbench_dagster.providers.wire import arguments_of, given, kept, kept_in, turns, unfinished

_STATUS: dict[str | None, UnitStatus] = {
    "end_turn": "ok",
    "stop_sequence": "ok",
    "tool_use": "ok",
    "refusal": "refused",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
}
_DELTAS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


def body(name: str, options: Options, request: Request, *, with_schema: bool = True) -> dict[str, Any]:
    system = [_text(message) for message in request.messages if message.role == "system"]
    spoken = [[block for message in run for block in _blocks(message)] for _, run in turns(request)]
    for block in _ends_of_prefixes(request, system, spoken):
        block["cache_control"] = {"type": "ephemeral"}
    schema = _accepted(json.dumps(request.schema)) if with_schema and request.schema else None
    output = given(
        format=schema and {"type": "json_schema", "schema": schema},
        effort=None if options.effort == "none" else options.effort,
    )
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in request.tools
    ]
    return given(
        model=name,
        max_tokens=options.max_tokens,
        system=system or None,
        messages=[
            {"role": "assistant" if own else "user", "content": blocks}
            for (own, _), blocks in zip(turns(request), spoken, strict=True)
        ],
        output_config=output or None,
        thinking={"type": "disabled"} if options.effort == "none" else None,
        tools=tools or None,
        tool_choice={"type": "none"} if tools and request.must_answer else None,
    )


def _ends_of_prefixes(
    request: Request, system: list[dict[str, Any]], spoken: list[list[dict[str, Any]]]
) -> list[dict[str, Any]]:
    """Writing the cache costs extra, so only what will be read again is marked."""
    if not request.tools:
        return [*system, *(block for blocks in spoken for block in blocks)][-2:-1]
    if request.must_answer:  # another `tool_choice` voids the cache of the messages
        return system[-1:]
    # The end of the last request too, as the server looks for it no more than 20 blocks back.
    return system[-1:] + [blocks[-1] for blocks in spoken[::-2][:2]]


def _text(message: Message) -> dict[str, Any]:
    return {"type": "text", "text": message.content}


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content}]
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}
        for call in message.tool_calls
    ]
    # The API refuses a blank text block.
    return kept_in(message, "messages") or [_text(message)] * bool(message.content.strip()) + calls


def assembled(events: Iterable[Mapping[str, Any]]) -> Mapping[str, Any]:
    """The message that a stream spells out."""
    message: dict[str, Any] = {}
    blocks: dict[int, dict[str, Any]] = {}
    pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
    for event in events:
        match event.get("type"):
            case "content_block_delta" if part := _DELTAS.get(event["delta"]["type"]):
                pieces[event["index"], part].append(event["delta"][part])
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "message_start":
                message = event["message"]
            case "message_delta":
                message |= event["delta"] | {"usage": message["usage"] | given(**event["usage"])}
            case "message":
                return event
    if not message.get("stop_reason"):
        raise unfinished()
    for (index, part), texts in pieces.items():
        if part != "partial_json":
            blocks[index][part] = (blocks[index].get(part) or "") + "".join(texts)
        elif message["stop_reason"] == "tool_use":  # else they may be cut off
            blocks[index]["input"] = json.loads("".join(texts) or "{}")
    return message | {"content": list(blocks.values())}


def completion(reply: Mapping[str, Any], *, with_schema: bool = True) -> Completion:
    usage, blocks = reply["usage"], reply["content"]
    read, written = (usage.get(f"cache_{use}_input_tokens") or 0 for use in ("read", "creation"))
    details = reply.get("stop_details") or {}
    has_thought = any("thinking" in block["type"] for block in blocks)
    return Completion(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        status=_STATUS.get(reply["stop_reason"], "malformed"),
        stop_reason=reply["stop_reason"],
        input_tokens=int(usage["input_tokens"] + read + written),
        output_tokens=int(usage["output_tokens"]),
        cache_read_tokens=read,
        cache_write_tokens=written,
        reasoning_tokens=(usage.get("output_tokens_details") or {}).get("thinking_tokens"),
        served_model=reply.get("model"),
        reply_format="schema" if with_schema else "prompt",
        advice=": ".join(filter(None, map(details.get, ("category", "explanation")))) or None,
        tool_calls=tuple(
            ToolCall(block["id"], block["name"], json.dumps(block["input"]))
            for block in blocks
            if block["type"] == "tool_use"
        ),
        native=kept(
            "messages", has_thought and [block for block in blocks if block.get("text", "-").strip()]
        ),
    )


@cache
def _accepted(schema: str) -> dict[str, Any]:
    """The API refuses some keywords, such as `minimum`."""
    from anthropic import transform_schema

    return transform_schema(json.loads(schema))
