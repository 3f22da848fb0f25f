"""What tokens cost: `resources/prices.toml` first, then the genai-prices list. Unknown is never free."""

from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel, ConfigDict, Field, RootModel

from vulnbench_dagster.core.chat import Call, Completion
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_toml
from vulnbench_dagster.providers import find_model
from vulnbench_dagster.providers.base import Provider

_SMALL_CALL = Completion(text="", status="ok", stop_reason=None, input_tokens=1000, output_tokens=1000)


class Rates(BaseModel):
    """US dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)


@dataclass(frozen=True)
class Price:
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
        return cls(provider, own.get(model) or own.get(find_model(workspace, model).spec))

    @cached_property
    def typical(self) -> float | None:
        """The cost of a small call: 0 for a free model, None for an unknown price."""
        return self.cost(_SMALL_CALL)

    def cost(self, use: Completion | Call) -> float | None:
        if self.provider.is_free and not self.rates:
            return 0.0
        if use.input_tokens is None or use.output_tokens is None:
            return None
        if rates := self.rates:
            return (
                (use.input_tokens - use.cache_read_tokens - use.cache_write_tokens) * rates.input
                + use.cache_read_tokens * (rates.input if rates.cache_read is None else rates.cache_read)
                + use.cache_write_tokens * (rates.input if rates.cache_write is None else rates.cache_write)
                + use.output_tokens * rates.output
            ) / 1e6
        return self._listed_cost(use) if self._is_listed else None

    @cached_property
    def _is_listed(self) -> bool:
        return self._listed_cost(_SMALL_CALL) is not None

    def _listed_cost(self, use: Completion | Call) -> float | None:
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=use.input_tokens,
            output_tokens=use.output_tokens,
            cache_read_tokens=use.cache_read_tokens,
            cache_write_tokens=use.cache_write_tokens,
        )
        try:
            return float(
                calc_price(usage, self.provider.name, provider_id=self.provider.price_list).total_price
            )
        except (LookupError, ValueError):
            return None
