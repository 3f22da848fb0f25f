"""A model as the rest of the program sees it: a request is answered from the journal, or sent and noted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from vulnbench_dagster.core.chat import Call, Request
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.journal import Journal
from vulnbench_dagster.llm.prices import Price
from vulnbench_dagster.llm.replies import Reply, parse_reply
from vulnbench_dagster.llm.sender import Delivery, Sender
from vulnbench_dagster.providers import open_provider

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


class Model:
    def __init__(self, workspace: Workspace, spec: str, settings: Settings) -> None:
        self.workspace = workspace
        self.spec = spec
        self.settings = settings
        self.provider = provider = open_provider(workspace, spec)
        self.generation = provider.generation()
        self.price = Price.of(workspace, spec, provider)
        self.concurrency = settings.concurrency or provider.options.concurrency or provider.concurrency
        self.sender = Sender(provider, self.concurrency)

    @cached_property
    def identity(self) -> str:
        return self.sender.identity()

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.workspace, self.identity, self.settings.checkpoint)

    def call(self, request: Request, shape: type[Reply], origin: Origin) -> Call:
        body = {"messages": request.as_dicts(), "schema": request.schema, "generation": self.generation}
        key = fingerprint(self.identity, body, origin.repeat, length=32)
        if known := self.journal.find(key, self.settings.fresh_since):
            # A price that the user has added since also applies to calls made before.
            return known if known.cost_usd is not None else replace(known, cost_usd=self.price.cost(known))
        call = self._record(key, body, origin, self.sender.send(request, origin.repeat), shape)
        self.journal.append(call)
        return call

    def _record(
        self, key: str, body: dict[str, Any], origin: Origin, delivery: Delivery, shape: type[Reply]
    ) -> Call:
        call = Call(
            key=key,
            model=self.spec,
            model_identity=self.identity,
            target=origin.target,
            condition=origin.condition,
            unit=origin.unit,
            repeat=origin.repeat,
            request=body,
            status="failed",
            latency_seconds=delivery.seconds,
            attempts=delivery.attempts,
            dagster_run_id=origin.run_id,
        )
        reply = delivery.outcome
        if isinstance(reply, UnitError):
            return replace(call, status=reply.status, error=reply.reason)
        call = replace(
            call,
            reply=reply.text,
            status=reply.status,
            stop_reason=reply.stop_reason,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cache_read_tokens=reply.cache_read_tokens,
            cache_write_tokens=reply.cache_write_tokens,
            cost_usd=self.price.cost(reply),
        )
        if reply.status != "ok":
            return replace(call, error=f"{_REASONS[reply.status]} (stop reason: {reply.stop_reason})")
        try:
            parse_reply(reply.text, shape)
        except UnitError as error:
            return replace(call, status=error.status, error=error.reason)
        return call
