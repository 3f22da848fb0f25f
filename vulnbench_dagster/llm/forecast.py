"""How many tokens a request will take, judged by the model's earlier calls."""

import json
from collections import Counter
from collections.abc import Iterable

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.llm.prices import Use

CHARACTERS_PER_TOKEN = 3.0
REPLY_TOKENS = 500
TRIAL = "doctor"
"""Stands for the condition of a trial call, which is too small to say anything of others."""


def characters(call: Call) -> int:
    messages = call.request["messages"]
    beside = [call.request.get("tools"), *(message.get("tool_calls") for message in messages)]
    return sum(len(message["content"]) for message in messages) + sum(
        len(json.dumps(part)) for part in beside if part
    )


class Forecast:
    def __init__(self, earlier: Iterable[Call] = ()) -> None:
        self._characters = self._input_tokens = 0
        self._replies: Counter[str | None] = Counter()
        self._output_tokens: Counter[str | None] = Counter()
        for call in earlier:
            # A forgotten call has no request.
            if call.request and call.condition != TRIAL and (use := Use.of(call)):
                self.learn(characters(call), call.condition, use)

    def learn(self, size: int, condition: str, use: Use) -> None:
        self._characters += size
        self._input_tokens += use.input_tokens
        for group in (condition, None):
            self._output_tokens[group] += use.output_tokens
            self._replies[group] += 1

    def of(self, size: int, condition: str, unknown_reply: int | None = None) -> Use:
        """For `size` characters. With no discount for the provider's prompt cache, which may not be hit."""
        group = condition if self._replies[condition] else None
        if not (replies := self._replies[group]):
            return Use(round(size / CHARACTERS_PER_TOKEN), unknown_reply or REPLY_TOKENS)
        return Use(
            round(size * self._input_tokens / max(1, self._characters)),
            round(self._output_tokens[group] / replies),
        )
