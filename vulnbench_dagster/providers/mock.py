"""A stand-in that is no real model. It fills any reply schema from keywords in the prompt."""

import json
import re
import zlib
from dataclasses import dataclass, replace
from typing import Any

from vulnbench_dagster.core.chat import Completion, Request
from vulnbench_dagster.providers.base import Provider

_NUMBERED_LINE = re.compile(r"^ *(\d+)\| ?(.*)$", re.MULTILINE)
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
        prompt = request.messages[-1].content
        seed = zlib.crc32(prompt.encode())
        present = {cwe: pattern for cwe, pattern in _PATTERNS.items() if pattern.search(prompt)}
        hunches = [
            _Hunch(seed + int(number), int(number), cwe)
            for number, code in _NUMBERED_LINE.findall(prompt)
            for cwe, pattern in present.items()
            if pattern.search(code)
        ] or ([_Hunch(seed)] if seed % 4 == 0 else [])
        filler = _Filler(request.schema.get("$defs", {}), hunches[:_MOST_ITEMS])
        text = json.dumps(filler.fill(request.schema, "", hunches[0] if hunches else _Hunch(seed)))
        return Completion(
            text=text,
            status="ok",
            stop_reason="stop",
            input_tokens=sum(len(message.content) for message in request.messages) // 4,
            output_tokens=len(text) // 4,
        )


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
