"""Gets calls answered through a provider's batch service, and never pays for one twice."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TypeVar

from vulnbench_dagster.core.chat import Call, Completion
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.llm.account import unreported
from vulnbench_dagster.llm.budget import Hold, OverBudget
from vulnbench_dagster.llm.forecast import characters
from vulnbench_dagster.llm.model import Model, origin_of
from vulnbench_dagster.llm.orders import Order
from vulnbench_dagster.llm.prices import Use
from vulnbench_dagster.llm.retries import LONGEST_BACKOFF, retrying
from vulnbench_dagster.llm.tickets import Ticket, Tickets
from vulnbench_dagster.providers.batching import BatchProvider, Result
from vulnbench_dagster.providers.failures import Transient, Unreachable

T = TypeVar("T")
_CLOCK_SKEW = timedelta(hours=1)
_SHORTEST_POLL = 0.05


@dataclass
class Batches:
    """Settles one set of orders."""

    model: Model
    provider: BatchProvider
    progress: Progress
    _open: dict[str, Order] = field(default_factory=dict)
    _settled: dict[str, Call | UnitError] = field(default_factory=dict)
    _tries: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._tickets = Tickets(self.model.workspace, self.model.identity)

    def settle(self, orders: Iterable[Order]) -> dict[str, Call | UnitError]:
        """The outcome of each order, by its key. A `UnitError` is one that left no line in the journal."""
        self._open = {order.key: order for order in orders}
        try:
            while self._open:
                with self._tickets.lock:
                    self._take_from_journal()
                    tickets = self._attach()
                    tickets += self._submit(tickets)
                for ticket in tickets:
                    self._collect(ticket, self._wait(ticket))
        except (Transient, UnitError) as failure:
            error = UnitError("failed", f"the batch service failed; run again to continue. {failure}")
            self._settled |= dict.fromkeys(self._open, error)
        return self._settled

    def _close(self, key: str, outcome: Call | UnitError) -> None:
        self._settled[key] = outcome
        del self._open[key]

    def _take_from_journal(self) -> None:
        """Another process may have collected the same calls."""
        self.model.journal.refresh()
        for key, order in list(self._open.items()):
            if known := self.model.known(order):
                self._close(key, known)

    def _attach(self) -> list[Ticket]:
        recent = self._tickets.since(self.model.settings.fresh_since)
        tickets = [ticket for ticket in recent if self._open.keys() & ticket.reserved]
        for ticket in tickets:
            if not ticket.batch_ids:
                ticket.batch_ids = self._patiently(self._candidates, ticket)
                self._tickets.save(ticket)
        return tickets

    def _submit(self, attached: Sequence[Ticket]) -> list[Ticket]:
        covered = {key for ticket in attached for key in ticket.reserved}
        waiting = [order for key, order in self._open.items() if key not in covered]
        tickets: list[Ticket] = []
        for group in self._groups(waiting):
            ticket, refusal = self._reserve(group)
            if ticket.reserved:
                self._tickets.save(ticket)
                self._send(ticket)
                tickets.append(ticket)
            elif refusal and not (attached or tickets):  # else what was reserved may come back
                for order in group:
                    self._close(order.key, refusal)
        return tickets

    def _groups(self, orders: Sequence[Order]) -> Iterator[list[Order]]:
        group: list[Order] = []
        size = 0
        for order in orders:
            weight = len(json.dumps(order.blank.request))
            if group and (
                len(group) == self.provider.batch_requests or size + weight > self.provider.batch_bytes
            ):
                yield group
                group, size = [], 0
            group.append(order)
            size += weight
        if group:
            yield group

    def _reserve(self, orders: Sequence[Order]) -> tuple[Ticket, OverBudget | None]:
        """A whole batch is in flight at once, so its likely cost is charged before it is sent."""
        model = self.model
        if not model.is_limited:
            return Ticket(size=len(orders), reserved={order.key: 0.0 for order in orders}, ledgers=[]), None
        ticket = Ticket(size=0, reserved={}, ledgers=[])
        for order in orders:
            try:
                hold = model.account.reserve_batched(
                    origin_of(order.blank),
                    characters(order.blank),
                    ticket.item(order.key),
                    is_first=not ticket.size,
                )
            except OverBudget as refusal:
                return ticket, refusal
            ticket.ledgers = list(dict.fromkeys([*ticket.ledgers, *hold.ledgers]))
            ticket.reserved[order.key] = hold.dollars
            ticket.size += 1
        return ticket, None

    def _send(self, ticket: Ticket) -> None:
        items = {ticket.item(key): self._open[key].request for key in ticket.reserved}
        may_exist = False

        def create() -> list[str]:
            nonlocal may_exist
            if may_exist and (found := self._candidates(ticket)):
                return found
            try:
                return [self.provider.submit(items)]
            except Transient as failure:
                may_exist |= not (failure.throttled or isinstance(failure, Unreachable))
                raise

        try:
            ticket.batch_ids = self._patiently(create)
        except (Transient, UnitError, ModelUnavailable):
            if not may_exist:
                for key in ticket.reserved:
                    self._hold(ticket, key).release()
                self._forget(ticket, list(ticket.reserved))
            raise
        self._tickets.save(ticket)

    def _candidates(self, ticket: Ticket) -> list[str]:
        """A submission whose answer was lost may still have gone through."""
        taken = {batch_id for other in self._tickets.all() for batch_id in other.batch_ids}
        found = self.provider.batches_since(ticket.created_at - _CLOCK_SKEW, ticket.size)
        return [batch_id for batch_id in found if batch_id not in taken]

    def _wait(self, ticket: Ticket) -> tuple[str | None, dict[str, Result]]:
        pause = max(_SHORTEST_POLL, self.provider.options.backoff)
        for batch_id in ticket.batch_ids:
            self.progress.say(f"Waiting for batch {batch_id} of {ticket.size} calls. A restart rejoins it.")
            while (results := self._patiently(self.provider.results, batch_id)) is None:
                time.sleep(pause)
                pause = min(LONGEST_BACKOFF, pause * 1.5)
            if any(item.startswith(ticket.name) for item in results):
                return batch_id, results
        return None, {}

    def _collect(self, waited_for: Ticket, ended: tuple[str | None, dict[str, Result]]) -> None:
        batch_id, results = ended
        with self._tickets.lock:
            self.model.journal.refresh()
            for ticket in self._tickets.all():
                if ticket.name == waited_for.name:
                    keys = [key for key in ticket.reserved if key in self._open]
                    lost = Transient("the batch has no result for this call")
                    for key in keys:
                        self._note(ticket, key, batch_id, results.get(ticket.item(key), lost))
                    self._forget(ticket, keys)

    def _note(self, ticket: Ticket, key: str, batch_id: str | None, result: Result) -> None:
        self._tries[key] += 1
        self._settle(ticket, key, result)
        if isinstance(result, Transient):
            if self._tries[key] < self.provider.options.attempts:
                return
            result = UnitError("failed", f"{result} (after {self._tries[key]} batches)")
        order = self._open[key]
        # The same id however often it is collected, so that a crash here cannot bill a call twice.
        call = order.settled(result, batch_id=batch_id, attempts=self._tries[key])
        call = self.model.price.priced(replace(call, call_id=fingerprint(ticket.item(key))))
        if not self.model.journal.holds(call):
            self.model.journal.append(call)
        self._close(key, call)

    def _settle(self, ticket: Ticket, key: str, result: Result) -> None:
        if not ticket.ledgers:
            return
        hold, forecast, blank = self._hold(ticket, key), self.model.account.forecast, self._open[key].blank
        if not isinstance(result, Completion):
            hold.release()
            return
        if use := Use.of(result):
            forecast.learn(characters(blank), blank.condition, use)
        use = use or unreported(forecast.of(characters(blank), blank.condition), len(result.text))
        hold.settle(replace(use, is_batched=True))

    def _hold(self, ticket: Ticket, key: str) -> Hold:
        return Hold(self.model.account.budget, self.model.price, ticket.item(key), ticket.ledgers)

    def _forget(self, ticket: Ticket, keys: Sequence[str]) -> None:
        for key in keys:
            del ticket.reserved[key]
        self._tickets.save(ticket)

    def _patiently(self, action: Callable[..., T], *arguments: object) -> T:
        return retrying(self.provider.options)(action, *arguments)
