from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers

from vulnbench_dagster.llm.price_list import ListedPrice


@pytest.mark.parametrize("seller", ["anthropic", "openai", "google", "deepseek"])
def test_every_cost_is_the_one_that_the_library_gives(seller):
    [models] = [each.models for each in providers if each.id == seller]
    names = [model.id for model in models if model.is_match(model.id)]
    assert names
    for name in names:
        listed = ListedPrice(name, seller)
        for tokens, hour in [((3000, 500, 0, 0), 3), ((3000, 5, 2000, 70), 18), ((900_000, 9, 10, 0), 12)]:
            kinds = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
            usage, when = (
                Usage(**dict(zip(kinds, tokens, strict=True))),
                datetime(2026, 1, 5, hour, tzinfo=UTC),
            )
            expected = calc_price(usage, name, provider_id=seller, genai_request_timestamp=when)
            assert listed.cost(tokens, when) == float(expected.total_price), name
