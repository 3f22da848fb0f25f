"""What is sent to a model and what comes back, the same for every provider."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from vulnbench_dagster.core.evaluation import new_id, now
from vulnbench_dagster.core.findings import UnitStatus

ReplyFormat = Literal["schema", "json", "prompt"]
"""What the server is asked to enforce: the schema, any JSON object, or nothing."""


@dataclass(frozen=True, slots=True)
class Tool:
    """A function that the model may ask to have run."""

    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON schema of an object. Servers do not enforce it."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON text as the model wrote it, which may be invalid."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    """Of an assistant. One `tool` message for each must follow, in the same order."""
    tool_call_id: str | None = None
    """Of a `tool` message: the call whose result it is."""
    native: str | None = None
    """Of an assistant: what its provider wants back unchanged, such as signed thinking. JSON text."""

    def as_dict(self) -> dict[str, Any]:
        """As the journal keeps it. A part that is absent is left out, since keys are made from this."""
        plain: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            plain["tool_calls"] = [asdict(call) for call in self.tool_calls]
        if self.tool_call_id is not None:
            plain["tool_call_id"] = self.tool_call_id
        if self.native is not None:
            plain["native"] = self.native
        return plain

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        calls = tuple(ToolCall(**call) for call in plain.get("tool_calls", ()))
        return cls(plain["role"], plain["content"], calls, plain.get("tool_call_id"), plain.get("native"))


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    """All but the last are taken for a prefix that other requests share. With tools, the last is too."""
    schema: dict[str, Any]
    """Of the answer. Empty when any text will do."""
    tools: tuple[Tool, ...] = ()
    must_answer: bool = False
    """No tool may be called in this turn. Only then can every server be held to the schema."""

    @property
    def may_call_tools(self) -> bool:
        return bool(self.tools) and not self.must_answer

    def as_dicts(self) -> list[dict[str, Any]]:
        return [message.as_dict() for message in self.messages]

    def body(self) -> dict[str, Any]:
        """All of it, as the journal keeps it."""
        body: dict[str, Any] = {"messages": self.as_dicts(), "schema": self.schema}
        if self.tools:
            body |= {"tools": [asdict(tool) for tool in self.tools], "must_answer": self.must_answer}
        return body


@dataclass(frozen=True, slots=True, kw_only=True)
class Completion:
    text: str
    status: UnitStatus
    """A turn that ends in tool calls is `ok`."""
    stop_reason: str | None
    input_tokens: int | None
    """All input tokens, cached ones too. None when the server does not say."""
    output_tokens: int | None
    """All that are billed as output, reasoning too."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int | None = None
    served_model: str | None = None
    reply_format: ReplyFormat | None = None
    advice: str | None = None
    """What to tell the user, should the reply be of no use."""
    tool_calls: tuple[ToolCall, ...] = ()
    native: str | None = None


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
    request: Annotated[dict[str, Any], "Messages, schema, generation settings and any tools."]
    reply: Annotated[str | None, "The reply's text. Null when none came."] = None
    status: Annotated[UnitStatus, "ok, refused, truncated, malformed or failed."]
    stop_reason: Annotated[str | None, "The provider's own word."] = None
    error: Annotated[str | None, "Why the call is not ok."] = None
    input_tokens: Annotated[int | None, "Input tokens, cached ones too. Null when not reported."] = 0
    output_tokens: Annotated[int | None, "Output tokens, reasoning too. Null when not reported."] = 0
    cache_read_tokens: Annotated[int, "Input tokens read from the provider's prompt cache."] = 0
    cache_write_tokens: Annotated[int, "Input tokens written to the provider's prompt cache."] = 0
    cost_usd: Annotated[float | None, "Cost in US dollars. Null when the price is unknown."] = 0.0
    latency_seconds: Annotated[float, "Time of the last attempt."] = 0.0
    attempts: Annotated[int, "Requests sent, with retries."] = 1
    batch_id: Annotated[str | None, "The provider's batch that held it. Null for a direct call."] = None
    called_at: Annotated[datetime, "When it returned, in UTC."] = field(default_factory=now)
    dagster_run_id: Annotated[str | None, "The Dagster run that made it."] = None
    reasoning_tokens: Annotated[int | None, "Output tokens spent on reasoning. Null when not reported."] = (
        None
    )
    served_model: Annotated[str | None, "The model that the reply names."] = None
    reply_format: Annotated[
        ReplyFormat | None, "What the server enforced: schema, json (any object) or prompt (nothing)."
    ] = None
    lost_attempts: Annotated[
        int, "Attempts that were taken and never finished. They may have been billed."
    ] = 0
    turn: Annotated[
        dict[str, Any] | None, "With tools: the reply's tool_calls, and what its provider wants sent back."
    ] = None

    @property
    def message(self) -> Message:
        """The reply, as the next request of a conversation holds it."""
        return Message.from_dict({"role": "assistant", "content": self.reply or "", **(self.turn or {})})
