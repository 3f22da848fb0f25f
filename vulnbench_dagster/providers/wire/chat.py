"""OpenAI's chat completions, as its many followers speak them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from vulnbench_dagster.core.chat import Completion, Message, Request, ToolCall
from vulnbench_dagster.core.findings import UnitStatus
from vulnbench_dagster.providers.endpoint import DONE
from vulnbench_dagster.providers.failures import Lost
from vulnbench_dagster.providers.options import Options
from vulnbench_dagster.providers.wire import call_id, given, kept, kept_in, unfinished
from vulnbench_dagster.providers.wire.habits import Habits

# A server that names no reason has still ended its reply, and JSON that is cut off never parses.
_NORMAL = (
    "",
    "stop",
    "eos",
    "eos_token",
    "end_turn",
    "stop_sequence",
    "complete",
    "tool_calls",
    "function_call",
)
_STATUS: dict[str, UnitStatus] = {
    **dict.fromkeys(_NORMAL, "ok"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "truncated"),
    **dict.fromkeys(("content_filter", "refusal", "safety", "sensitive"), "refused"),
}
_FAULTS = ("error", "abort", "insufficient_system_resource")


def body(name: str, options: Options, request: Request, habits: Habits) -> dict[str, Any]:
    schema = {"name": "reply", "strict": True, "schema": request.schema}
    formats = {"schema": {"type": "json_schema", "json_schema": schema}, "json": {"type": "json_object"}}
    return given(
        model=name,
        messages=[_message(message) for message in request.messages],
        response_format=formats.get(habits.reply_format(request)),
        temperature=options.temperature,
        reasoning_effort=options.effort,
        tools=functions(request),
        tool_choice="none" if request.tools and request.must_answer else None,
        stream=habits.streams or None,
        stream_options={"include_usage": True} if habits.streams and habits.counts_streams else None,
        **{habits.limit: options.max_tokens},
    )


def functions(request: Request) -> list[dict[str, Any]] | None:
    return [{"type": "function", "function": asdict(tool)} for tool in request.tools] or None


def _message(message: Message) -> dict[str, Any]:
    more = kept_in(message, "chat") or {}
    extras = more.pop("extra_content", {})
    calls = [
        given(
            id=call.id,
            type="function",
            function={"name": call.name, "arguments": call.arguments},
            extra_content=extras.get(call.id),
        )
        for call in message.tool_calls
    ]
    return given(
        role=message.role,
        content=message.content,
        tool_calls=calls or None,
        tool_call_id=message.tool_call_id,
        **more,
    )


@dataclass
class _Call:
    id: str | None = None
    name: str = ""
    arguments: str = ""
    extra_content: Any = None
    """Where Gemini puts the signature of its thinking."""


@dataclass
class _Reply:
    texts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    reasoning_details: list[Any] = field(default_factory=list)
    calls: list[_Call] = field(default_factory=list)
    _by_index: dict[int | None, _Call] = field(default_factory=dict)

    def add(self, delta: Mapping[str, Any]) -> None:
        if isinstance(content := delta.get("content"), list):  # thinking comes in chunks of other types
            self.texts["content"] += [chunk["text"] for chunk in content if chunk.get("type") == "text"]
        for part in ("content", "refusal", "reasoning_content"):
            if isinstance(text := delta.get(part), str):
                self.texts[part].append(text)
        self.reasoning_details += delta.get("reasoning_details") or ()
        for piece in delta.get("tool_calls") or ():
            self._add_to_call(piece, piece.get("function") or {})

    def _add_to_call(self, piece: Mapping[str, Any], function: Mapping[str, Any]) -> None:
        call = self._by_index.get(piece.get("index"))
        # Some servers give every call the index 0, or none.
        if not call or (function.get("name") and call.name and not (call.id and piece.get("id") == call.id)):
            self.calls.append(call := _Call())
            self._by_index[piece.get("index")] = call
        arguments = function.get("arguments") or ""
        call.id, call.name = call.id or piece.get("id"), call.name or function.get("name") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        call.extra_content = piece.get("extra_content") or call.extra_content

    def text(self, part: str) -> str:
        return "".join(self.texts[part])


def completion(events: Iterable[Mapping[str, Any]], request: Request, habits: Habits) -> Completion:
    reply, stop_reason, model, has_ended, has_begun = _Reply(), None, None, False, False
    usage: Mapping[str, Any] = {}
    for event in events:
        has_ended |= event is DONE
        usage = event.get("usage") or (event.get("x_groq") or {}).get("usage") or usage
        model = event.get("model") or model
        for choice in event.get("choices") or ():
            reply.add(choice.get("delta") or choice.get("message") or {})
            stop_reason = choice.get("finish_reason") or stop_reason
            has_begun, has_ended = True, has_ended or bool(stop_reason) or "delta" not in choice
    if not (has_begun and has_ended):
        raise unfinished()
    if stop_reason in _FAULTS:
        raise Lost(f"The server broke its reply off (stop reason: {stop_reason}).")
    calls = {call.id or call_id(request, number): call for number, call in enumerate(reply.calls)}
    wanted_back = {
        "reasoning_content": reply.text("reasoning_content"),  # DeepSeek
        "reasoning_details": reply.reasoning_details,  # OpenRouter
        "extra_content": {name: call.extra_content for name, call in calls.items() if call.extra_content},
    }
    refusal = reply.text("refusal")
    return Completion(
        text=refusal or reply.text("content"),
        status="refused" if refusal else _STATUS.get((stop_reason or "").lower(), "malformed"),
        stop_reason=stop_reason,
        served_model=model,
        reply_format=habits.reply_format(request),
        tool_calls=tuple(ToolCall(name, call.name, call.arguments or "{}") for name, call in calls.items()),
        native=kept("chat", {part: value for part, value in wanted_back.items() if value}),
        **tokens(usage, "prompt", "completion"),
    )


def tokens(usage: Mapping[str, Any], sent: str, made: str) -> dict[str, Any]:
    """The counts of a `Completion`. `sent` and `made` are the API's words for input and output."""
    inputs, outputs = usage.get(f"{sent}_tokens"), usage.get(f"{made}_tokens")
    cache = usage.get(f"{sent}_tokens_details") or {}
    reasoning = (usage.get(f"{made}_tokens_details") or {}).get("reasoning_tokens")
    # Gemini and xAI bill thinking as output, and leave it out of the output's count.
    if inputs is not None and (hidden := (usage.get("total_tokens") or 0) - inputs - (outputs or 0)) > 0:
        outputs, reasoning = (outputs or 0) + hidden, reasoning or hidden
    return {
        "input_tokens": inputs,
        "output_tokens": outputs,
        "reasoning_tokens": reasoning,
        "cache_read_tokens": cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0,
        "cache_write_tokens": cache.get("cache_write_tokens") or 0,
    }
