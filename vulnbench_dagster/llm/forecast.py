"""How many tokens a request will take, judged by the model's earlier calls."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from vulnbench_dagster.core.chat import Call, Completion

CHARACTERS_PER_TOKEN = 3.0
REPLY_TOKENS = 500


def characters(call: Call) -> int:
    return sum(len(message["content"]) for message in call.request["messages"])


class Forecast:
    def __init__(self, earlier: Iterable[Call]) -> None:
        counted = [call for call in earlier if call.input_tokens and call.output_tokens]
        tokens = sum(call.input_tokens or 0 for call in counted)
        self._ratio = sum(map(characters, counted)) / tokens if tokens else CHARACTERS_PER_TOKEN
        self._replies: dict[str | None, list[int]] = defaultdict(list)
        for call in counted:
            for group in (call.condition, None):
                self._replies[group].append(call.output_tokens or 0)

    def of(self, call: Call, unknown_reply: int = REPLY_TOKENS) -> Completion:
        """With no discount for the provider's prompt cache, which may not be hit."""
        replies = self._replies.get(call.condition) or self._replies.get(None) or [unknown_reply]
        return Completion(
            text="",
            status="ok",
            stop_reason=None,
            input_tokens=round(characters(call) / self._ratio),
            output_tokens=round(fmean(replies)),
        )
