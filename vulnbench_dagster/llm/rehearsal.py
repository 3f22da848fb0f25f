"""A model that sends nothing, and lists the calls that it would have made."""

from collections.abc import Mapping
from dataclasses import replace

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.forecast import characters
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.llm.orders import Order
from vulnbench_dagster.providers.mock import Mock


class Rehearsal(Model):
    """Where the journal has no reply, the mock's stands in, so that later steps are reached too."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        settings: Settings,
        keys: Mapping[str, str],
        planned: list[Call],
    ) -> None:
        """Each call that would be sent is added to `planned`."""
        has_checkpoint = settings.checkpoint and settings.checkpoint.exists()
        super().__init__(
            workspace,
            name,
            settings if has_checkpoint else settings.model_copy(update={"checkpoint": None}),
            keys,
        )
        self.is_batched = bool(self.batch_service)
        self.batch_service = None
        self.concurrency = 1
        self._mock = Mock("", self.provider.options)
        self._planned = planned
        self._answered: dict[str, Call] = {}

    def awaited(self) -> set[str]:
        return set()

    def known(self, order: Order) -> Call | None:
        return self._answered.get(order.key) or super().known(order)

    def send(self, order: Order) -> Call:
        # An agent answers at once, which is the least that it can cost.
        reply = self._mock.complete(
            replace(order.request, must_answer=bool(order.request.tools)), order.blank.repeat
        )
        use = self.account.forecast.of(characters(order.blank), order.blank.condition)
        reply = replace(reply, input_tokens=use.input_tokens, output_tokens=use.output_tokens)
        cost = self.price.cost(replace(use, is_batched=self.is_batched))
        call = order.settled(reply, cost_usd=cost, request={})
        self._answered[order.key] = call
        self._planned.append(call)
        return call
