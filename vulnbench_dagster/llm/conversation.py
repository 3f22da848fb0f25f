"""A model uses tools until it answers or reaches a cap.

Each turn is an ordinary call, whose request holds all the turns before it. So the journal alone replays a
conversation, provided that a tool gives the same result for the same arguments.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pydantic import Field

from vulnbench_dagster.core.chat import Call, Message, Request, Tool, ToolCall
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.knobs import Knobs
from vulnbench_dagster.core.tool_use import ToolUse
from vulnbench_dagster.llm.forecast import CHARACTERS_PER_TOKEN, Forecast
from vulnbench_dagster.llm.prices import Use
from vulnbench_dagster.llm.replies import R, parse_reply
from vulnbench_dagster.llm.session import Ask, request_for

CALLS_A_TURN = 10
RESULT_CHARACTERS = 12_000
"""The most that a tool may give for one call."""
TURN_CHARACTERS = 2 * RESULT_CHARACTERS
"""Once the results of a turn are this long, its other calls are turned down."""

_ANSWER_NOW = "Give your answer now, from what you have seen, as the JSON object that was asked for."
_TOO_MUCH = "Not run: this turn has had all the results that it may. Ask again in the next one."
_NO_ROOM = "Left out: there is no room for it in your context."


class Caps(Knobs):
    max_turns: int = Field(12, ge=1, le=200)
    """Most model calls of one agent. In the last it must answer."""
    max_agent_tokens: int = Field(300_000, ge=1)
    """Once the calls of one agent have taken this many tokens, cached ones too, it must answer."""
    max_agent_dollars: float = Field(2.0, gt=0, allow_inf_nan=False)
    """Once the calls of one agent have cost this much, it must answer."""

    def reached(self, turns: int, tokens: int, dollars: float) -> str | None:
        """The cap that makes the next turn the last."""
        caps = {
            "max_turns": turns + 1 >= self.max_turns,
            "max_agent_tokens": tokens >= self.max_agent_tokens,
            "max_agent_dollars": dollars >= self.max_agent_dollars,
        }
        return next((name for name, is_reached in caps.items() if is_reached), None)

    def longest(self, first: Use, cost: Callable[[Use], float | None]) -> list[Use]:
        """The turns of an agent that takes all the results that it may, until a cap stops it."""
        growth = first.output_tokens + round((TURN_CHARACTERS + RESULT_CHARACTERS) / CHARACTERS_PER_TOKEN)
        turns: list[Use] = []
        tokens, dollars = 0, 0.0
        while True:
            is_last = self.reached(len(turns), tokens, dollars)
            turns.append(use := replace(first, input_tokens=first.input_tokens + growth * len(turns)))
            if is_last:
                return turns
            tokens += use.input_tokens + use.output_tokens
            dollars += cost(use) or 0.0


@dataclass
class Agent:
    """Stands in for a unit's `Ask`. Each question is a conversation of its own."""

    ask: Ask
    tools: tuple[Tool, ...]
    run: Callable[[ToolCall], ToolUse]
    caps: Caps
    reached: set[str] = field(default_factory=set)
    """The caps that ended one of its conversations."""

    def __call__(self, messages: Sequence[Message], shape: type[R], *, repeat: int | None = None) -> R:
        request = replace(request_for(messages, shape), tools=self.tools)
        turns, tokens, dollars = 0, 0, 0.0
        while not (cap := self.caps.reached(turns, tokens, dollars)):
            call = self.ask.call(request, None, repeat)
            if turns and call.status == "truncated" and call.reply is None:
                request, cap = _without_last_results(request), "context"
                break
            said = _usable(call).message
            turns += 1
            use = Use.of(call) or _guessed(request, said)
            tokens += use.input_tokens + use.output_tokens
            dollars += self.ask.session.model.price.cost(use, call.called_at) or 0.0
            if not said.tool_calls:
                with suppress(UnitError):  # no server holds a model to the schema while it may call tools
                    return parse_reply(said.content, shape)
                request = _with(request, said) if said.content.strip() else request
                break
            request = _with(request, said, *self._results(call, turns))
        last = replace(_with(request, Message("user", _ANSWER_NOW)), must_answer=True)
        self.reached.update([cap] if cap else [])
        return parse_reply(_usable(self.ask.call(last, shape, repeat)).reply or "", shape)

    def _results(self, call: Call, turn: int) -> list[Message]:
        results: list[Message] = []
        for position, wanted in enumerate(call.message.tool_calls, 1):
            if position > CALLS_A_TURN or sum(len(each.content) for each in results) >= TURN_CHARACTERS:
                use = ToolUse(tool=wanted.name, arguments=wanted.arguments, result=_TOO_MUCH, is_error=True)
            else:
                use = self.run(wanted)
            use = replace(use, unit=self.ask.unit, call_id=call.call_id, turn=turn, position=position)
            self.ask.session.tool_uses[use.unit, use.call_id, position] = use
            results.append(Message("tool", use.result, tool_call_id=wanted.id))
        return results


def _usable(call: Call) -> Call:
    if call.status != "ok":
        raise UnitError(call.status, call.error or call.status)
    return call


def _guessed(request: Request, said: Message) -> Use:
    """The caps hold on a server that reports no tokens, too."""
    return Forecast().of(sum(len(each.content) for each in (*request.messages, said)), "")


def _with(request: Request, *messages: Message) -> Request:
    return replace(request, messages=(*request.messages, *messages))


def _without_last_results(request: Request) -> Request:
    start = max(index for index, each in enumerate(request.messages) if each.tool_calls) + 1
    dropped = (replace(each, content=_NO_ROOM) for each in request.messages[start:])
    return replace(request, messages=(*request.messages[:start], *dropped))
