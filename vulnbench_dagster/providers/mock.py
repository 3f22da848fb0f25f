"""A stand-in that is no real model. It fills any reply schema from keywords in the prompt."""

import json
import re
import zlib
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from vulnbench_dagster.core.chat import Completion, Request, Tool, ToolCall
from vulnbench_dagster.providers.base import Provider

_NUMBERED_LINE = re.compile(r"^ *(\d+)\| ?(.*)$", re.MULTILINE)
_PATH = re.compile(r"(?<![\w./-])[\w./-]+\.(?:py|java|[jt]sx?|php|sol|go|rb|cs|c|cpp|rs)\b")
_KEYWORDS = {
    89: r"execute\w*\(|query\(",
    78: r"subprocess\.|system\(|exec\(|ProcessBuilder",
    22: r"\bopen\(|File\w*Stream\(",
    94: r"\beval\(",
    79: r"getWriter\(|innerHTML|\becho\b",
    601: r"[rR]edirect\(",
    328: r"(?i)md5|sha-?1",
    841: r"\.call\b|\.transfer\w*\(",
}
_PATTERNS = {cwe: re.compile(keyword) for cwe, keyword in _KEYWORDS.items()}
_MOST_ITEMS = 3


@dataclass(frozen=True)
class _Hunch:
    seed: int
    line: int = 1
    cwe: int = 20


class Mock(Provider):
    prefix = "mock"
    concurrency = 1
    is_free = True
    is_mock = True

    def complete(self, request: Request, repeat: int) -> Completion:
        calls = _tool_calls(request) if request.may_call_tools else ()
        text = "" if calls else self._answer(request)
        return Completion(
            text=text,
            status="ok",
            stop_reason="tool_calls" if calls else "stop",
            input_tokens=sum(len(message.content) for message in request.messages) // 4,
            output_tokens=(len(text) + sum(len(call.arguments) for call in calls)) // 4,
            tool_calls=calls,
        )

    def _answer(self, request: Request) -> str:
        results = [message.content for message in request.messages if message.role == "tool"]
        prompt = "\n".join([_question(request), *results])
        seed = zlib.crc32(prompt.encode())
        present = {cwe: pattern for cwe, pattern in _PATTERNS.items() if pattern.search(prompt)}
        hunches = [
            _Hunch(seed + int(number), int(number), cwe)
            for number, code in _NUMBERED_LINE.findall(prompt)
            for cwe, pattern in present.items()
            if pattern.search(code)
        ] or ([_Hunch(seed)] if seed % 4 == 0 else [])
        filler = _Filler(request.schema.get("$defs", {}), hunches[:_MOST_ITEMS])
        return json.dumps(filler.fill(request.schema, "", hunches[0] if hunches else _Hunch(seed)))


def _question(request: Request) -> str:
    """The last message before any tool was called."""
    return list(takewhile(lambda message: not message.tool_calls, request.messages))[-1].content


def _tool_calls(request: Request) -> tuple[ToolCall, ...]:
    """It reads the first file that the question names, once, with a tool that needs only a path."""
    path = _PATH.search(_question(request))
    readers = [tool for tool in request.tools if "read" in tool.name and "path" in _properties(tool)]
    if not (path and readers) or any(message.tool_calls for message in request.messages):
        return ()
    required = readers[0].parameters.get("required", ())
    # A strict schema lists its optional arguments as required, and lets them be null.
    arguments = dict.fromkeys(required) | {"path": path[0]}
    return (ToolCall("call_1", readers[0].name, json.dumps(arguments)),)


def _properties(tool: Tool) -> dict[str, Any]:
    return dict(tool.parameters.get("properties", {}))


@dataclass(frozen=True)
class _Filler:
    definitions: dict[str, Any]
    hunches: list[_Hunch]

    def fill(self, schema: dict[str, Any], name: str, hunch: _Hunch) -> Any:
        hunch = replace(hunch, seed=zlib.crc32(name.encode(), hunch.seed % 2**32))
        match schema:
            case {"$ref": reference}:
                return self.fill(self.definitions[reference.rpartition("/")[2]], name, hunch)
            case {"anyOf": [first, *_]}:
                return self.fill(first, name, hunch)
            case {"examples": [example, *_]} | {"const": example}:
                return example
            case {"enum": choices}:
                return choices[hunch.seed % len(choices)]
            case {"type": "object"}:
                return {key: self.fill(part, key, hunch) for key, part in schema["properties"].items()}
            case {"type": "array"}:
                wanted = max(len(self.hunches), schema.get("minItems", 0))
                items = (self.hunches + [hunch] * wanted)[:wanted]
                return [self.fill(schema["items"], name, item) for item in items]
            case {"type": "integer"}:
                return (
                    hunch.cwe if "cwe" in name else hunch.line if "line" in name else schema.get("minimum", 0)
                )
            case {"type": "number"}:
                return (5 + hunch.seed % 5) / 10
            case {"type": "boolean"}:
                return hunch.seed % 3 > 0
            case _:
                return f"mock {name} for line {hunch.line}"
