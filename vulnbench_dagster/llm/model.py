"""A model as the rest of the program sees it: a request is answered from the journal, or sent and noted."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from vulnbench_dagster.core.chat import Call, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.budget import Budget
from vulnbench_dagster.llm.forecast import CHARACTERS_PER_TOKEN, REPLY_TOKENS, Forecast
from vulnbench_dagster.llm.journal import Journal
from vulnbench_dagster.llm.orders import Order, Origin
from vulnbench_dagster.llm.prices import Price
from vulnbench_dagster.llm.replies import Reply
from vulnbench_dagster.llm.sender import Sender
from vulnbench_dagster.llm.tickets import Tickets
from vulnbench_dagster.providers import find_model, open_provider
from vulnbench_dagster.providers.batching import BatchProvider
from vulnbench_dagster.providers.failures import Transient


class Model:
    def __init__(
        self, workspace: Workspace, name: str, settings: Settings, keys: Mapping[str, str] | None = None
    ) -> None:
        self.workspace = workspace
        self.name = name
        self.spec = find_model(workspace, name).spec
        self.settings = settings
        self.provider = provider = open_provider(workspace, name, keys)
        self.generation = provider.generation()
        self.price = Price.of(workspace, name, provider)
        self.budget = Budget(workspace, settings)
        self.concurrency = settings.concurrency or provider.options.concurrency or provider.concurrency
        self.sender = Sender(provider, self.concurrency)
        self.batch_service = provider if settings.batch and isinstance(provider, BatchProvider) else None

    @cached_property
    def identity(self) -> str:
        return self.sender.identity()

    def check_reachable(self) -> None:
        """One try, for a look at the state of things. `identity` waits for a server to come back."""
        try:
            self.provider.identity()
        except (Transient, UnitError) as failure:
            raise ModelUnavailable(str(failure)) from None

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.workspace, self.identity, self.settings.checkpoint)

    @cached_property
    def is_limited(self) -> bool:
        """Whether a budget applies. None does to a model that is known to be free."""
        return self.budget.is_set and self.price.typical != 0

    def order(self, request: Request, shape: type[Reply], origin: Origin) -> Order:
        body = {"messages": request.as_dicts(), "schema": request.schema, "generation": self.generation}
        blank = Call(
            key=fingerprint(self.identity, body, origin.repeat, length=32),
            model=self.name,
            model_identity=self.identity,
            target=origin.target,
            condition=origin.condition,
            unit=origin.unit,
            repeat=origin.repeat,
            request=body,
            status="failed",
            dagster_run_id=origin.run_id,
        )
        return Order(request, shape, blank)

    def known(self, order: Order) -> Call | None:
        call = self.journal.find(order.key, self.settings.fresh_since)
        # A price that the user has added since also applies to calls made before.
        return self.priced(call) if call and call.cost_usd is None else call

    def awaited(self) -> set[str]:
        """The keys of the calls that a batch already holds. Sent directly, they would be paid for twice."""
        if not isinstance(self.provider, BatchProvider):
            return set()
        tickets = Tickets(self.workspace, self.identity)
        with tickets.lock:
            return {key for ticket in tickets.since(self.settings.fresh_since) for key in ticket.reserved}

    def send(self, order: Order) -> Call:
        ledgers = self.admit(order)
        delivery = self.sender.send(order.request, order.blank.repeat)
        call = order.settled(delivery.outcome, latency_seconds=delivery.seconds, attempts=delivery.attempts)
        call = self.priced(call)
        self.note(call, ledgers)
        return call

    def check_price(self) -> None:
        if self.is_limited and self.price.typical is None:
            raise ModelUnavailable(
                f"The price of {self.name} is unknown, so a budget cannot be kept. "
                "Give its input and output price in resources/prices.toml."
            )

    def admit(self, order: Order) -> list[str]:
        """The ledgers to charge. Raises `OverBudget` when the call may not be made."""
        self.check_price()
        return self.budget.admit(order.blank.dagster_run_id) if self.is_limited else []

    def priced(self, call: Call) -> Call:
        if call.reply is None:
            return call
        cost = self.price.cost(call)
        if cost and call.batch_id and isinstance(self.provider, BatchProvider):
            cost *= self.provider.batch_discount
        return replace(call, cost_usd=cost)

    def note(self, call: Call, ledgers: Iterable[str]) -> None:
        if ledgers:
            self.budget.charge(
                ledgers, self._unreported_cost(call) if call.cost_usd is None else call.cost_usd
            )
        self.journal.append(call)

    def _unreported_cost(self, call: Call) -> float:
        """A server that reports no token counts still sends a bill."""
        reply = max(REPLY_TOKENS, round(len(call.reply or "") / CHARACTERS_PER_TOKEN))
        return self.price.cost(Forecast([]).of(call, reply)) or 0.0
