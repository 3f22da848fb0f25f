"""What tokens cost: `resources/prices.toml` first, then the genai-prices list. Unknown is never free."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from pydantic import BaseModel, ConfigDict, Field, RootModel

from vulnbench_dagster.core.chat import Call, Completion
from vulnbench_dagster.core.errors import BadInput, VulnbenchError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.price_list import ListedPrice
from vulnbench_dagster.plumbing.files import read_toml
from vulnbench_dagster.providers import find_model, open_provider
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.batching import BatchProvider


@dataclass(frozen=True)
class Use:
    """The tokens of one call."""

    input_tokens: int
    """Cached ones too."""
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    is_batched: bool = False

    @classmethod
    def of(cls, reply: Completion | Call) -> "Use | None":
        """None when the server did not say. No prompt has 0 tokens, so that is not saying either."""
        text = reply.reply if isinstance(reply, Call) else reply.text
        if not reply.input_tokens or reply.output_tokens is None or (text and not reply.output_tokens):
            return None
        cached = reply.cache_read_tokens, reply.cache_write_tokens
        is_batched = isinstance(reply, Call) and bool(reply.batch_id)
        return cls(reply.input_tokens, reply.output_tokens, *cached, is_batched)


_SMALL_CALL = Use(1000, 1000)


class Rates(BaseModel):
    """US dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)


@dataclass(frozen=True)
class Price:
    model: str
    provider: Provider
    rates: Rates | None
    """The user's own, where given."""

    @classmethod
    def of(cls, workspace: Workspace, model: str, provider: Provider) -> "Price":
        path = workspace.resources / "prices.toml"
        own = read_toml(path, RootModel[dict[str, Rates]]).root
        try:
            for name in own:  # a misspelt one would leave the list's price in force
                find_model(workspace, name)
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from None
        return cls(model, provider, own.get(model) or own.get(find_model(workspace, model).spec))

    @cached_property
    def typical(self) -> float | None:
        """The cost of a small call: 0 for a free model, None for an unknown price."""
        return self.cost(_SMALL_CALL)

    @cached_property
    def mark(self) -> str:
        """Changes when the user's own price does."""
        return fingerprint(self.rates, length=8)

    def priced(self, call: Call) -> Call:
        """At this price, whatever it was when the call was made."""
        if call.reply is None:
            return call
        if not (use := Use.of(call)):
            unknown = 0.0 if self.typical == 0 else None
            sent, received = call.input_tokens or None, call.output_tokens or None
            return replace(call, input_tokens=sent, output_tokens=received, cost_usd=unknown)
        return replace(call, cost_usd=self.cost(use, call.called_at))

    def cost(self, use: Use, when: datetime | None = None) -> float | None:
        """The list knows what a model cost at an earlier time."""
        cost = self._full_cost(use, when)
        if cost and use.is_batched and isinstance(self.provider, BatchProvider):
            return cost * self.provider.batch_discount
        return cost

    def _full_cost(self, use: Use, when: datetime | None) -> float | None:
        if self.provider.is_free and not self.rates:
            return 0.0
        if rates := self.rates:
            return (
                (use.input_tokens - use.cache_read_tokens - use.cache_write_tokens) * rates.input
                + use.cache_read_tokens * (rates.input if rates.cache_read is None else rates.cache_read)
                + use.cache_write_tokens * (rates.input if rates.cache_write is None else rates.cache_write)
                + use.output_tokens * rates.output
            ) / 1e6
        tokens = use.input_tokens, use.output_tokens, use.cache_read_tokens, use.cache_write_tokens
        return self._listed.cost(tokens, when) if self._listed else None

    @cached_property
    def _listed(self) -> ListedPrice | None:
        try:
            return ListedPrice(self.provider.name, self.provider.price_list)
        except (LookupError, ValueError):
            return None


class Prices:
    """Today's price of each model that has made calls."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, Price | None] = {}

    def of(self, model: str) -> Price | None:
        """None for a model that is no longer declared, or whose price is unknown."""
        if model not in self._known:
            self._known[model] = None
            with suppress(VulnbenchError):
                price = Price.of(self._workspace, model, open_provider(self._workspace, model))
                self._known[model] = None if price.typical is None else price
        return self._known[model]

    def priced(self, call: Call) -> Call:
        """A call keeps the cost that it had if its model's name now stands for another."""
        if price := self.of(call.model):
            spec = f"{price.provider.prefix}:{price.provider.name}".lower()
            answered = call.model_identity.lower().partition(" at ")[0]
            if spec in (answered, name := answered.rpartition("@")[0], name.removesuffix(":latest")):
                return price.priced(call)
        return call
