"""A model as the rest of the program sees it: a request is answered from the journal, or sent and noted."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial

from vulnbench_dagster.core.chat import Call, Completion, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.account import Account
from vulnbench_dagster.llm.budget import Budget
from vulnbench_dagster.llm.forecast import Forecast, characters
from vulnbench_dagster.llm.identity import plain_identity
from vulnbench_dagster.llm.journal import Journal, call_key, spellings
from vulnbench_dagster.llm.orders import Order, Origin
from vulnbench_dagster.llm.prices import Price, Use
from vulnbench_dagster.llm.replies import Reply
from vulnbench_dagster.llm.sender import Sender
from vulnbench_dagster.llm.tickets import Tickets
from vulnbench_dagster.providers import find_model, open_provider
from vulnbench_dagster.providers.batching import BatchProvider
from vulnbench_dagster.providers.failures import Interrupted, Lost, Transient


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
        self.account = Account(Budget(workspace, settings), self.price, self._forecast)
        self.concurrency = settings.concurrency or provider.options.concurrency or provider.concurrency
        self.sender = Sender(provider, self.concurrency)
        self.batch_service = provider if settings.batch and isinstance(provider, BatchProvider) else None

    @cached_property
    def identity(self) -> str:
        """Spelt as the journal has it, if it does, so that stored results stay current."""
        identity = self.sender.identity()
        return next(iter(spellings(self.workspace, identity)), plain_identity(identity))

    def check_reachable(self) -> None:
        """One try, for a look at the state of things. `identity` waits for a server to come back."""
        try:
            self.provider.identity()
        except (Transient, UnitError) as failure:
            raise ModelUnavailable(str(failure)) from None

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.workspace, self.identity, self.settings.checkpoint)

    @property
    def is_limited(self) -> bool:
        return self.account.is_limited

    def check_price(self) -> None:
        self.account.check_price()

    def order(self, request: Request, shape: type[Reply] | None, origin: Origin) -> Order:
        body = request.body() | {"generation": self.generation}
        blank = Call(
            key=call_key(self.identity, body, origin.repeat),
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
        return call and self.price.priced(call)

    def awaited(self) -> set[str]:
        """The keys of the calls that a batch already holds. Sent directly, they would be paid for twice."""
        if not isinstance(self.provider, BatchProvider):
            return set()
        tickets = Tickets(self.workspace, self.identity)
        with tickets.lock:
            return {key for ticket in tickets.since(self.settings.fresh_since) for key in ticket.reserved}

    def send(self, order: Order) -> Call:
        """Raises `OverBudget` when nothing was sent."""
        delivery = self.sender.send(order.request, order.blank.repeat, partial(self._paid, order))
        call = order.settled(
            delivery.outcome,
            latency_seconds=delivery.seconds,
            attempts=delivery.attempts,
            lost_attempts=delivery.lost_attempts,
        )
        self.journal.append(call := self.price.priced(call))
        return call

    def _paid(self, order: Order, complete: Callable[[], Completion]) -> Completion:
        with self.account.attempt(origin_of(order.blank), characters(order.blank)) as attempt:
            try:
                reply = complete()
            except (Transient, UnitError, ModelUnavailable) as failure:
                if not isinstance(failure, Lost | Interrupted):
                    attempt.release()
                raise
            attempt.settle(Use.of(reply), len(reply.text))
            return reply

    def _forecast(self) -> Forecast:
        return Forecast(self.journal.latest())


def origin_of(call: Call) -> Origin:
    return Origin(target=call.target, condition=call.condition, run_id=call.dagster_run_id)
