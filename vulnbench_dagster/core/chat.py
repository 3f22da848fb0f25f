"""What is sent to a model and what comes back, the same for every provider."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from vulnbench_dagster.core.evaluation import new_id, now
from vulnbench_dagster.core.findings import UnitStatus


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    """All but the last are taken for a prefix that other requests share."""
    schema: dict[str, Any]

    def as_dicts(self) -> list[dict[str, str]]:
        return [{"role": message.role, "content": message.content} for message in self.messages]


@dataclass(frozen=True, slots=True, kw_only=True)
class Completion:
    text: str
    status: UnitStatus
    stop_reason: str | None
    input_tokens: int | None
    """All input tokens, cached ones too. None when the server does not say."""
    output_tokens: int | None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass(frozen=True, kw_only=True)
class Call:
    """One line of the journal. `key` comes first, so that lines are indexed without parsing them."""

    key: Annotated[str, "Hash of model identity, messages, schema, generation settings and repeat."]
    call_id: Annotated[str, "One request and its outcome."] = field(default_factory=new_id)
    model: Annotated[str, "The model's name or spec."]
    model_identity: Annotated[str, "What answered: name, and digest or server."]
    target: Annotated[str, "Target of the cell that made the call. Other cells may reuse it."]
    condition: Annotated[str, "Condition that made the call, or 'judge'."]
    unit: Annotated[str, "Unit that made the call."]
    repeat: Annotated[int, "Which repeat or vote, from 1."]
    request: Annotated[dict[str, Any], "Messages, schema and generation settings."]
    reply: Annotated[str | None, "The reply's text. Null when none came."] = None
    status: Annotated[UnitStatus, "ok, refused, truncated, malformed or failed. Only ok is reused."]
    stop_reason: Annotated[str | None, "The provider's own word."] = None
    error: Annotated[str | None, "Why the call is not ok."] = None
    input_tokens: Annotated[int | None, "Input tokens, cached ones too. Null when not reported."] = 0
    output_tokens: Annotated[int | None, "Output tokens. Null when not reported."] = 0
    cache_read_tokens: Annotated[int, "Input tokens read from the provider's prompt cache."] = 0
    cache_write_tokens: Annotated[int, "Input tokens written to the provider's prompt cache."] = 0
    cost_usd: Annotated[float | None, "Cost in US dollars. Null when the price is unknown."] = 0.0
    latency_seconds: Annotated[float, "Time of the last attempt."] = 0.0
    attempts: Annotated[int, "Requests sent, with retries."] = 1
    batch_id: Annotated[str | None, "The provider's batch that held it. Null for a direct call."] = None
    called_at: Annotated[datetime, "When it returned, in UTC."] = field(default_factory=now)
    dagster_run_id: Annotated[str | None, "The Dagster run that made it."] = None
