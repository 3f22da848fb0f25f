"""How each API spells a request and a reply, whole and as a stream."""

import base64
import json
import struct
import zlib
from dataclasses import dataclass, field

SIGNATURE = "c2lnbmVkLXRoaW5raW5n"
_STOPS = {
    "anthropic": {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal", "tools": "tool_use"},
    "openai": {"refusal": "content_filter", "tools": "tool_calls"},
    "responses": {"stop": None, "tools": None, "length": "max_output_tokens", "refusal": "content_filter"},
    "ollama": {"tools": "stop"},
    "gemini": {"stop": "STOP", "tools": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"},
}


@dataclass
class Asked:
    """One request, in the same shape whichever client sent it."""

    model: str
    system: str
    turns: list
    """The texts of the user, the assistant and the tools, in order."""
    schema: dict
    """The one that is enforced, or else the one in the prompt."""
    body: dict
    headers: dict = field(default_factory=dict)
    tools: dict = field(default_factory=dict)
    """The parameters of each tool that may be called now, by its name."""
    results: list = field(default_factory=list)
    """What tools have returned so far."""
    path: str = ""

    @property
    def prompt(self):
        return self.turns[-1]


@dataclass
class Text:
    """A reply as it is. `stop` is stop, length, refusal, or a word of the API's own."""

    text: str
    stop: str = "stop"
    usage: dict = field(default_factory=dict)
    thinking: str = ""
    """Sent apart from the text, and signed. It takes 40 tokens more."""
    calls: tuple = ()
    model: str | None = None


def calls(*pairs, text="", **more):
    """A reply that calls tools. Each pair is a tool's name and its arguments."""
    return Text(text, "tools", calls=pairs, **more)


def read_request(dialect, body):
    system, spoken, schema, tools = _READERS[dialect](body)
    if not schema and "Its schema:\n" in system:
        schema = json.JSONDecoder().raw_decode(system.rpartition("Its schema:\n")[2])[0]
    if body.get("tool_choice") in ("none", {"type": "none"}):
        tools = {}
    turns, results = [text for _, text in spoken], [text for is_result, text in spoken if is_result]
    return Asked(body.get("model"), system, turns, schema or {}, body, tools=tools, results=results)


def _read_anthropic(body):
    blocks = [block for turn in body["messages"] for block in turn["content"]]
    spoken = [
        (block["type"] == "tool_result", block.get("text", block.get("content")))
        for block in blocks
        if block["type"] in ("text", "tool_result")
    ]
    schema = body.get("output_config", {}).get("format", {}).get("schema")
    tools = {tool["name"]: tool["input_schema"] for tool in body.get("tools", ())}
    return body["system"][0]["text"], spoken, schema, tools


def _read_chat(body):
    system, *turns = body["messages"]
    spoken = [
        (turn["role"] == "tool", turn["content"])
        for turn in turns
        if turn["content"] or "tool_calls" not in turn
    ]
    schema = body.get("format") or body.get("response_format", {}).get("json_schema", {}).get("schema")
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body.get("tools", ())}
    return system["content"], spoken, schema, tools


def _read_responses(body):
    system, *items = body["input"]
    texts = [("output" in item, item.get("output", item.get("content"))) for item in items]
    spoken = [
        (is_result, text if isinstance(text, str) else text[0]["text"]) for is_result, text in texts if text
    ]
    tools = {tool["name"]: tool["parameters"] for tool in body.get("tools", ())}
    return system["content"], spoken, body.get("text", {}).get("format", {}).get("schema"), tools


def _read_gemini(body):
    spoken = [
        (False, part["text"]) if "text" in part else (True, part["functionResponse"]["response"]["output"])
        for turn in body["contents"]
        for part in turn["parts"]
        if "functionCall" not in part and not part.get("thought")
    ]
    tools = {
        tool["name"]: tool.get("parameters_json_schema") or tool["parametersJsonSchema"]
        for group in body.get("tools", ())
        for tool in group["functionDeclarations"]
    }
    schema = body["generationConfig"].get("responseJsonSchema")
    return body["systemInstruction"]["parts"][0]["text"], spoken, schema, tools


def write_reply(dialect, asked, reply):
    """The whole reply. It takes 100 + 10 tokens."""
    reply = reply if isinstance(reply, Text) else Text(json.dumps(reply))
    stop = _STOPS[dialect].get(reply.stop, reply.stop)
    named = [(f"id_{len(asked.turns)}_{number}", *call) for number, call in enumerate(reply.calls)]
    return _WRITERS[dialect](reply, stop, named, reply.model or asked.model, 40 * bool(reply.thinking))


def _write_anthropic(reply, stop, named, model, thought):
    blocks = [{"type": "thinking", "thinking": reply.thinking, "signature": SIGNATURE}] * bool(thought)
    blocks += [{"type": "text", "text": reply.text}] * bool(reply.text or not named)
    blocks += [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in named]
    usage = {"input_tokens": 100, "output_tokens": 10 + thought}
    usage |= {"output_tokens_details": {"thinking_tokens": thought}} | reply.usage
    head = {"id": "m", "type": "message", "role": "assistant", "model": model}
    return head | {"content": blocks, "stop_reason": stop, "usage": usage}


def _write_openai(reply, stop, named, model, thought):
    message = {"role": "assistant", "content": reply.text}
    if thought:
        message["reasoning_content"] = reply.thinking
    if named:
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
            for id, name, given in named
        ]
    usage = {"prompt_tokens": 100, "completion_tokens": 10 + thought, "total_tokens": 110 + thought}
    usage |= {"completion_tokens_details": {"reasoning_tokens": thought}} | reply.usage
    if None not in (counts := (usage["prompt_tokens"], usage["completion_tokens"])):
        usage["total_tokens"] = reply.usage.get("total_tokens", sum(counts))
    choice = {"index": 0, "message": message, "finish_reason": stop}
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [choice],
        "usage": usage,
    }


def _write_responses(reply, stop, named, model, thought):
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    items = [{"type": "reasoning", "id": "r", "summary": [], "encrypted_content": SIGNATURE}] * bool(thought)
    if reply.text or not named:
        items += [
            {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}
        ]
    items += [
        {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(given)}
        for id, name, given in named
    ]
    usage = {"input_tokens": 100, "output_tokens": 10 + thought, "total_tokens": 110 + thought}
    return {
        "id": "r",
        "object": "response",
        "model": model,
        "status": "incomplete" if stop else "completed",
        "incomplete_details": stop and {"reason": stop},
        "error": None,
        "output": items,
        "usage": usage | {"output_tokens_details": {"reasoning_tokens": thought}} | reply.usage,
    }


def _write_ollama(reply, stop, named, model, thought):
    message = {"role": "assistant", "content": reply.text, "thinking": reply.thinking}
    message["tool_calls"] = [{"function": {"name": name, "arguments": given}} for _, name, given in named]
    counts = {"prompt_eval_count": 100, "eval_count": 10 + thought} | reply.usage
    return {"model": model, "message": message, "done": True, "done_reason": stop, **counts}


def _write_gemini(reply, stop, named, model, thought):
    parts = [{"text": reply.text}] * bool(reply.text or not named)
    parts += [{"functionCall": {"name": name, "args": given}} for _, name, given in named]
    if thought:
        parts = [
            {"text": reply.thinking, "thought": True},
            parts[0] | {"thoughtSignature": SIGNATURE},
            *parts[1:],
        ]
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110 + thought}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": stop}],
        "usageMetadata": usage | {"thoughtsTokenCount": thought} | reply.usage,
        "modelVersion": model,
    }


def events_of(dialect, whole, body, pieces):
    """The stream that spells out a whole reply, with each text in this many pieces."""

    def split(text):
        size = -(-len(text) // pieces) or 1
        return [text[start : start + size] for start in range(0, len(text), size)]

    return list(_STREAMERS[dialect](whole, body, split))


def _stream_anthropic(whole, body, split):
    start = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": whole | start}
    yield {"type": "ping"}
    for index, block in enumerate(whole["content"]):
        texts = {
            f"{part}_delta": (part, block[part])
            for part in ("text", "thinking", "signature")
            if part in block
        }
        blank = block | {part: "" for part, _ in texts.values()}
        if "input" in block:
            texts, blank["input"] = {"input_json_delta": ("partial_json", json.dumps(block["input"]))}, {}
        yield {"type": "content_block_start", "index": index, "content_block": blank}
        for kind, (part, text) in texts.items():
            for piece in [text] if part == "signature" else split(text):
                yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, part: piece}}
        yield {"type": "content_block_stop", "index": index}
    usage = {"input_tokens": None, "output_tokens": whole["usage"]["output_tokens"]}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def _stream_openai(whole, body, split):
    head = whole | {"object": "chat.completion.chunk", "usage": None}
    message = whole["choices"][0]["message"]
    deltas = [{"role": "assistant"}]
    deltas += [
        {part: piece} for part in ("reasoning_content", "content") for piece in split(message.get(part, ""))
    ]
    for index, call in enumerate(message.get("tool_calls", ())):
        deltas += [
            {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        ]
        deltas += [
            {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
            for piece in split(call["function"]["arguments"])
        ]
    for delta in deltas:
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield head | {
        "choices": [{"index": 0, "delta": {}, "finish_reason": whole["choices"][0]["finish_reason"]}]
    }
    if body.get("stream_options", {}).get("include_usage"):
        yield head | {"choices": [], "usage": whole["usage"]}
    yield "[DONE]"


def _stream_responses(whole, body, split):
    yield {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}}
    for item in whole["output"]:
        for piece in split(item["content"][0]["text"] if "content" in item else ""):
            yield {"type": "response.output_text.delta", "delta": piece}
    yield {"type": f"response.{whole['status']}", "response": whole}


def _stream_ollama(whole, body, split):
    message, blank = whole["message"], {"role": "assistant", "content": ""}
    deltas = [{part: piece} for part in ("thinking", "content") for piece in split(message[part])]
    for delta in deltas + [{"tool_calls": [call]} for call in message["tool_calls"]]:
        yield {"model": whole["model"], "message": blank | delta, "done": False}
    yield whole | {"message": blank}


def _stream_gemini(whole, body, split):
    candidate = whole["candidates"][0]
    for part in candidate["content"]["parts"]:
        for each in [{"text": piece} for piece in split(part["text"])] if set(part) == {"text"} else [part]:
            yield {"candidates": [{"content": {"role": "model", "parts": [each]}}]}
    yield whole | {"candidates": [candidate | {"content": {"role": "model", "parts": [{"text": ""}]}}]}


def server_sent(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()


def json_line(event):
    return json.dumps(event, ensure_ascii=False).encode() + b"\n"


def aws_frame(event):
    """One message of AWS's binary event stream."""
    if "error" in event:
        names = {
            ":message-type": "exception",
            ":exception-type": event["error"].get("type", "modelStreamErrorException"),
        }
        payload = json.dumps({"message": event["error"]["message"]}).encode()
    else:
        names = {":message-type": "event", ":event-type": "chunk"}
        payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH{len(value)}s", len(name), name.encode(), 7, len(value), value.encode())
        for name, value in names.items()
    )
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


_READERS = {
    "anthropic": _read_anthropic,
    "openai": _read_chat,
    "responses": _read_responses,
    "ollama": _read_chat,
    "gemini": _read_gemini,
}
_WRITERS = {
    "anthropic": _write_anthropic,
    "openai": _write_openai,
    "responses": _write_responses,
    "ollama": _write_ollama,
    "gemini": _write_gemini,
}
_STREAMERS = {
    "anthropic": _stream_anthropic,
    "openai": _stream_openai,
    "responses": _stream_responses,
    "ollama": _stream_ollama,
    "gemini": _stream_gemini,
}
