"""How one server that follows OpenAI differs from the rest. Its rejections teach this, and cost nothing."""

import re
from dataclasses import dataclass, replace
from typing import Self

from vulnbench_dagster.core.chat import ReplyFormat, Request
from vulnbench_dagster.providers.failures import ONLY_RESPONSES
from vulnbench_dagster.providers.wire import is_bound

_UNSUPPORTED = re.compile(
    r"unsupported|not (be )?(yet |currently )?(support|allow|permit|available|used)|n't support|unavailable"
    r"|unrecognized|unknown|extra_forbidden|must be|should be|one of",
    re.IGNORECASE,
)
_WEAKER: dict[ReplyFormat, ReplyFormat] = {"schema": "json", "json": "prompt"}


@dataclass(frozen=True)
class Habits:
    limit: str
    """Its name for the longest reply."""
    responses: bool = False
    """Whether the model is reached by the Responses API."""
    streams: bool = True
    counts_streams: bool = True
    """Whether it takes `stream_options`."""
    reasons: bool = True
    """Whether it can be asked for its encrypted reasoning."""
    strongest_format: ReplyFormat = "schema"

    def reply_format(self, request: Request) -> ReplyFormat:
        bound = bool(request.schema) if self.responses else is_bound(request)
        return self.strongest_format if bound else "prompt"

    def after(self, words: str, request: Request) -> Self | None:
        """What to try after a rejection in these words. None when no other form would help."""
        if not self.responses and ONLY_RESPONSES.search(words):
            return replace(self, responses=True)
        if not _UNSUPPORTED.search(words):
            return None
        if (
            not self.responses
            and self.limit in words
            and not re.search(r"less|most|large|range|<=|between", words)
        ):
            other = "max_completion_tokens" if self.limit == "max_tokens" else "max_tokens"
            return replace(self, limit=other)
        if self.streams and self.counts_streams and "stream_options" in words:
            return replace(self, counts_streams=False)
        if self.streams and re.search(r"\bstream(ing)?\b", words, re.IGNORECASE):
            return replace(self, streams=False)
        if self.responses and self.reasons and re.search(r"encrypted.content", words, re.IGNORECASE):
            return replace(self, reasons=False)
        about_format = re.search(r"response_format|json_schema|json_object|text\.format", words)
        # A fault in one schema says nothing of the server.
        if about_format and "Invalid schema" not in words and self.reply_format(request) in _WEAKER:
            return replace(self, strongest_format=_WEAKER[self.strongest_format])
        return None
