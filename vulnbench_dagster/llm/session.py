"""One piece of work's use of a model: its units run concurrently, and their calls are added up."""

import json
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from multiprocessing.pool import ThreadPool
from typing import Any, Protocol, TypeVar

from vulnbench_dagster.core.chat import Call, Message, Request
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.tool_use import ToolUse
from vulnbench_dagster.llm.batches import Batches
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.llm.orders import Order, Origin
from vulnbench_dagster.llm.replies import R, Reply, parse_reply, schema_of
from vulnbench_dagster.providers.batching import BatchProvider

T = TypeVar("T")


class Deferred(Exception):
    """Puts a unit aside until a batch has answered its next calls. Its work then starts again."""

    def __init__(self, *orders: Order) -> None:
        self.orders = orders


class Asking(Protocol):
    """Gets an answer of a shape, in one call or in many."""

    def __call__(self, messages: Sequence[Message], shape: type[R], *, repeat: int | None = None) -> R: ...


@dataclass
class Ask:
    """Asks the model on behalf of one unit. A reply that cannot be used raises `UnitError`."""

    session: "Session"
    unit: str
    last_call_id: str | None = None
    batched: Mapping[str, Call | UnitError] = field(default_factory=dict)
    """What batches have answered so far."""
    awaited: Container[str] = ()
    """The keys of the calls that an earlier run has put in a batch."""
    keys: set[str] = field(default_factory=set)
    """Those of the calls asked for."""

    def __call__(self, messages: Sequence[Message], shape: type[R], *, repeat: int | None = None) -> R:
        """The first message is the system's. `repeat` gives the same request a call of its own."""
        call = self.call(request_for(messages, shape), shape, repeat)
        if call.status != "ok":
            raise UnitError(call.status, call.error or call.status)
        return parse_reply(call.reply or "", shape)

    def call(self, request: Request, shape: type[Reply] | None, repeat: int | None = None) -> Call:
        """However it ended. Raises `UnitError` only when nothing was sent."""
        origin = replace(self.session.origin, unit=self.unit, repeat=repeat or self.session.origin.repeat)
        call = self._answer(self.session.model.order(request, shape, origin))
        self.session.use(self.unit, call)
        self.last_call_id = call.call_id
        return call

    def _answer(self, order: Order) -> Call:
        model = self.session.model
        self.keys.add(order.key)
        outcome = self.batched.get(order.key) or model.known(order)
        if outcome is None:
            if model.batch_service or order.key in self.awaited:
                raise Deferred(order)
            return model.send(order)
        if isinstance(outcome, UnitError):
            raise UnitError(outcome.status, outcome.reason)
        return outcome


@dataclass
class Session:
    model: Model
    origin: Origin
    progress: Progress = field(default_factory=Progress)
    calls: list[Call] = field(default_factory=list)
    tool_uses: dict[tuple[str, str, int], ToolUse] = field(default_factory=dict)
    """By unit, call and position, as a unit's work may be repeated."""
    within: Ask | None = None
    """The unit of another session that all this work belongs to. Its calls join that session's batches."""
    _used: set[tuple[str, str]] = field(default_factory=set)

    def use(self, unit: str, call: Call) -> None:
        if (unit, call.call_id) not in self._used:
            self._used.add((unit, call.call_id))
            # The texts are in the journal; a large corpus would not fit in memory with them.
            self.calls.append(replace(call, unit=unit, request={}, reply=None, turn=None))

    def adopt(self, other: "Session", rename: Callable[[str], str]) -> None:
        """Count as ours what another session has used, under new names for its units."""
        for call in other.calls:
            self.use(rename(call.unit), call)
        for (unit, call_id, position), use in other.tool_uses.items():
            opened, shown = use.opened and rename(use.opened), tuple(map(rename, use.shown))
            renamed = replace(use, unit=rename(unit), opened=opened, shown=shown)
            self.tool_uses[renamed.unit, call_id, position] = renamed

    def map(self, units: Sequence[str], work: Callable[[str, Ask], T]) -> dict[str, T | UnitError]:
        """Do each unit's work, concurrently. A `UnitError` costs that unit and no other.

        With batches, `work` runs once more for each call that it waits for, so it must be repeatable.
        """
        provider, awaited = self.model.provider, self.model.awaited()
        batched = dict(self.within.batched if self.within else {})
        waiting: dict[str, Sequence[Order]] = {}

        def attempt(unit: str) -> tuple[str, T | UnitError | Deferred]:
            ask = Ask(self, unit, batched=batched, awaited=awaited)
            try:
                return unit, work(unit, ask)
            except UnitError as error:
                return unit, error.with_traceback(None)
            except Deferred as deferred:
                if any(order.key not in ask.keys for order in waiting.get(unit, ())):  # it would never end
                    return unit, UnitError("failed", "its prompt differs each time, so it cannot be batched")
                return unit, deferred.with_traceback(None)
            except RecursionError:
                return unit, UnitError("skipped", "nested too deeply")
            finally:
                if self.within:
                    self.within.keys.update(ask.keys)

        self.model.journal.refresh()
        task = f"{self.origin.target} · {self.model.name} · {self.origin.condition}"
        self.progress.start(task, len(units))
        ended: dict[str, T | UnitError] = {}
        # This pool's threads are daemons, so Ctrl-C does not wait for a server that hangs.
        with ThreadPool(max(1, min(self.model.concurrency, len(units)))) as pool:
            while left := [unit for unit in units if unit not in ended]:
                for unit, result in pool.imap_unordered(attempt, left):
                    if isinstance(result, Deferred):
                        waiting[unit] = result.orders
                    else:
                        ended[unit] = result
                        self.progress.advance(task)
                if orders := [order for unit in left if unit not in ended for order in waiting[unit]]:
                    if self.within:
                        raise Deferred(*orders)
                    assert isinstance(provider, BatchProvider)
                    batched |= Batches(self.model, provider, self.progress).settle(orders)
        self.model.journal.seal()
        self.progress.finish(task)
        return {unit: ended[unit] for unit in units}

    def usage(self) -> dict[str, Any]:
        """Totals of the calls behind the work, whether new or from the journal."""
        calls = {call.call_id: call for call in self.calls}.values()
        return {
            "n_calls": len(calls),
            "input_tokens": total(call.input_tokens for call in calls),
            "output_tokens": total(call.output_tokens for call in calls),
            "cost_usd": total(call.cost_usd for call in calls),
            "model_seconds": sum(call.latency_seconds for call in calls),
        }


def request_for(messages: Sequence[Message], shape: type[Reply]) -> Request:
    system, *turns = messages
    return Request((Message("system", system.content + _format_notice(shape)), *turns), schema_of(shape))


def total(values: Iterable[float | None]) -> Any:
    """Unknown as soon as one part is."""
    parts = list(values)
    return None if None in parts else sum(sorted(filter(None, parts)))


@cache
def _format_notice(shape: type[Reply]) -> str:
    # A server that constrains the reply does not always show the schema to the model.
    schema = json.dumps(schema_of(shape), separators=(",", ":"))
    return f"\n\nReply with one JSON object and nothing else. Its schema:\n{schema}"
