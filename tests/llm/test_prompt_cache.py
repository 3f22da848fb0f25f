import pytest

from tests.support.provider import Text
from tests.support.suites import run_cell

MODEL = "api:anthropic:one"


def blocks_of(asked):
    return [*asked.body["system"], *(turn["content"][0] for turn in asked.body["messages"])]


@pytest.mark.parametrize("condition", ["B3", "A7"])
def test_the_mark_ends_the_prefix_that_all_units_share(workspace, suite, provider, condition):
    run_cell(workspace, suite.target, condition, MODEL)
    *prefix, own = blocks_of(provider.asked[0])
    assert [block.get("cache_control") for block in (*prefix, own)] == [
        *[None] * (len(prefix) - 1),
        {"type": "ephemeral"},
        None,
    ]
    assert (len(prefix) > 1) == (condition == "A7")
    assert [blocks_of(asked)[:-1] for asked in provider.asked] == [prefix] * 8


def test_writes_and_reads_come_on_top_of_the_input_and_have_their_own_prices(workspace, suite, provider):
    rates = "input = 4\noutput = 20\ncache_write = 5\ncache_read = 0.4\n"
    (workspace.resources / "prices.toml").write_text(f'["{MODEL}"]\n{rates}')
    kinds = iter(["cache_creation_input_tokens", *["cache_read_input_tokens"] * 7])
    provider.script = lambda asked: Text('{"findings": []}', usage={next(kinds): 2000})
    made = run_cell(workspace, suite.target, "B3", MODEL).evaluation
    assert made.input_tokens == 8 * 2100
    assert made.cost_usd == pytest.approx((800 * 4 + 80 * 20 + 2000 * 5 + 14000 * 0.4) / 1e6)


def test_a_listed_price_reflects_the_cache_too(workspace, suite, provider):
    provider.models["claude-haiku-4-5"] = ""
    usage = {"cache_read_input_tokens": 2000, "cache_creation_input_tokens": 1000}
    provider.script = lambda asked: Text('{"findings": []}', usage=usage)
    made = run_cell(workspace, suite.target, "B3", "api:anthropic:claude-haiku-4-5").evaluation
    assert made.cost_usd == pytest.approx(8 * (100 * 1 + 10 * 5 + 2000 * 0.1 + 1000 * 1.25) / 1e6)


def test_openai_counts_cached_tokens_within_the_input(workspace, suite, provider):
    rates = "input = 4\noutput = 20\ncache_write = 5\ncache_read = 1\n"
    (workspace.resources / "prices.toml").write_text(f'["api:openai:one"]\n{rates}')
    usage = {"prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}}
    provider.script = lambda asked: Text('{"findings": []}', usage=usage)
    made = run_cell(workspace, suite.target, "B3", "api:openai:one").evaluation
    assert (made.input_tokens, made.cost_usd) == (800, pytest.approx(8 * (40 + 60 + 150 + 200) / 1e6))
