"""A request that is about to be made, and the journal line that its outcome becomes."""

from dataclasses import dataclass, replace
from typing import Any

from vulnbench_dagster.core.chat import Call, Completion, Message, Request
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.llm.replies import Reply, parse_reply

_REASONS = {
    "refused": "the model refused",
    "truncated": "the reply or the prompt was cut off",
    "malformed": "the reply did not end normally",
}


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Who asks. Of these, only the repeat is part of a call's key."""

    target: str
    condition: str
    unit: str = ""
    repeat: int = 1
    run_id: str | None = None


@dataclass(frozen=True)
class Order:
    request: Request
    shape: type[Reply] | None
    """None when any text will do."""
    blank: Call
    """The call, with all that is known before it is sent."""

    @property
    def key(self) -> str:
        return self.blank.key

    def settled(self, outcome: Completion | UnitError, **details: Any) -> Call:
        call = replace(self.blank, called_at=now(), **details)
        if isinstance(outcome, UnitError):
            return replace(call, status=outcome.status, error=outcome.reason)
        call = replace(
            call,
            reply=outcome.text,
            status=outcome.status,
            stop_reason=outcome.stop_reason,
            input_tokens=outcome.input_tokens,
            output_tokens=outcome.output_tokens,
            cache_read_tokens=outcome.cache_read_tokens,
            cache_write_tokens=outcome.cache_write_tokens,
            reasoning_tokens=outcome.reasoning_tokens,
            served_model=outcome.served_model,
            reply_format=outcome.reply_format,
            turn=_turn(outcome) if self.request.tools else None,
        )
        advice = f". {outcome.advice}" if outcome.advice else ""
        if outcome.status != "ok":
            reason = f"{_REASONS[outcome.status]} (stop reason: {outcome.stop_reason})"
            return replace(call, error=reason + advice)
        if outcome.tool_calls and not self.request.may_call_tools:
            return replace(call, status="malformed", error="the model called a tool where it had to answer")
        if outcome.tool_calls or not self.shape:
            return call
        try:
            parse_reply(outcome.text, self.shape)
        except UnitError as error:
            return replace(call, status=error.status, error=error.reason + advice)
        return call


def _turn(reply: Completion) -> dict[str, Any]:
    whole = Message("assistant", "", reply.tool_calls, native=reply.native).as_dict()
    return {part: value for part, value in whole.items() if part not in ("role", "content")}
