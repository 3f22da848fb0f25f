"""One model's prices in genai-prices."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from vulnbench_dagster.core.evaluation import now

Tokens = tuple[int, int, int, int]
"""All input, the output, and the input that was read from and written to the cache."""
_SAMPLE: Tokens = (1009, 211, 307, 101)


class ListedPrice:
    """The library checks its tables anew for each call, which takes longer than journalling it.

    So a flat price is multiplied out here, once the library has agreed on a sample.
    """

    def __init__(self, name: str, provider_id: str | None) -> None:
        """Raises `LookupError` for a model that is not listed."""
        from genai_prices import calc_price

        self._listed = calc_price(_usage(_SAMPLE), name, provider_id=provider_id)
        self._flat: dict[int, Sequence[Decimal] | None] = {}

    def cost(self, tokens: Tokens, when: datetime | None) -> float | None:
        prices = self._listed.model.get_prices(when or now())
        if id(prices) not in self._flat:
            self._flat[id(prices)] = _flat_rates(prices)
        if (rates := self._flat[id(prices)]) and min(tokens) >= 0 and tokens[0] >= tokens[2] + tokens[3]:
            return float(_at(rates, tokens))
        try:
            return float(prices.calc_price(_usage(tokens))["total_price"])
        except ValueError:
            return None


def _flat_rates(prices: Any) -> Sequence[Decimal] | None:
    cache = (prices.cache_read_mtok, prices.cache_write_mtok)
    rates = [prices.input_mtok, prices.output_mtok, *(prices.input_mtok if r is None else r for r in cache)]
    is_flat = all(isinstance(rate, Decimal) for rate in rates)
    return (
        rates
        if is_flat and _at(rates, _SAMPLE) == prices.calc_price(_usage(_SAMPLE))["total_price"]
        else None
    )


def _at(rates: Sequence[Decimal], tokens: Tokens) -> Decimal:
    sent, made, read, written = tokens
    counts = (sent - read - written, made, read, written)
    return sum((rate * count for rate, count in zip(rates, counts, strict=True)), Decimal(0)) / 1_000_000


def _usage(tokens: Tokens) -> Any:
    from genai_prices import Usage

    sent, made, read, written = tokens
    return Usage(input_tokens=sent, output_tokens=made, cache_read_tokens=read, cache_write_tokens=written)
