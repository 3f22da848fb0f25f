"""`--dry-run` against what the same command then does."""

import json

import pytest

from tests.support.commands import vulnbench
from tests.support.provider import Text, like_mock
from tests.support.suites import run_cell

MODEL = "local:one"


@pytest.fixture
def dry_run(workspace, suite, provider, tmp_path):
    tables = (f'["{spec}"]\ninput = 50\noutput = 500\n' for spec in (MODEL, "api:anthropic:one"))
    (workspace.resources / "prices.toml").write_text("".join(tables))

    def estimate(*flags, model=MODEL, conditions=("B3",)):
        before, path = len(provider.asked), tmp_path / "estimate.json"
        cells = ["--condition", *conditions, "--model", model, "--name", "suite", *suite.flags]
        vulnbench("run", *cells, "--dry-run", "-o", path, *flags)
        assert len(provider.asked) == before
        return json.loads(path.read_text())

    return estimate


def test_it_counts_calls_tokens_and_dollars_and_stores_no_result(workspace, dry_run):
    [cell] = dry_run()
    assert (cell["calls"], cell["output_tokens"], cell["is_current"]) == (8, 8 * 500, False)
    assert cell["cost_usd"] == pytest.approx((cell["input_tokens"] * 50 + 4000 * 500) / 1e6)
    assert not [*workspace.root.rglob("*.jsonl.gz"), *workspace.root.rglob("*.jsonl")]


def test_it_leaves_out_what_is_cached_and_learns_the_lengths_from_it(workspace, suite, provider, dry_run):
    def counted(asked):
        return Text(like_mock(asked).text, usage={"prompt_eval_count": len(asked.system + asked.prompt) // 5})

    provider.script = counted
    part = run_cell(workspace, suite.target, "B3", MODEL, {"max_files": 3}).evaluation
    [cell] = dry_run()
    whole = run_cell(workspace, suite.target, "B3", MODEL).evaluation
    assert (cell["calls"], cell["output_tokens"]) == (5, 50)
    assert cell["cost_usd"] == pytest.approx(whole.cost_usd - part.cost_usd, rel=0.02)
    [cell] = dry_run()
    assert (cell["calls"], cell["cost_usd"], cell["is_current"]) == (0, 0, True)
    assert dry_run("--fresh")[0]["calls"] == 8


def test_it_follows_steps_repeats_and_samples(dry_run):
    assert dry_run(conditions=["A6"])[0]["calls"] == 16
    assert dry_run("--repeats", 3, "--sample", 4)[0]["calls"] == 12


def test_a_call_that_two_cells_share_counts_once(dry_run):
    cells = dry_run("--config", {"summarize": False}, conditions=["B3", "A6"])
    assert [cell["calls"] for cell in cells] == [8, 0]


def test_a_batch_halves_it(dry_run):
    [direct], [batched] = (dry_run(*flags, model="api:anthropic:one") for flags in ([], ["--batch"]))
    assert batched["cost_usd"] == pytest.approx(direct["cost_usd"] / 2)


def test_an_unknown_price_gives_no_cost_and_says_so(dry_run):
    [cell] = dry_run(model="api:openai:one")
    assert (cell["calls"], cell["cost_usd"]) == (8, None)
    assert "resources/prices.toml" in cell["notes"][0]


def test_it_needs_no_key_and_contacts_no_paid_provider(dry_run, monkeypatch, no_contact):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert dry_run(model="api:anthropic:one")[0]["calls"] == 8


def test_a_scan_that_has_not_run_is_supposed_to_flag_every_file(dry_run):
    [cell] = dry_run("--config", {"semgrep_ruleset": "builtin"}, conditions=["C1"])
    assert cell["calls"] == 8
    assert "alert in every file" in cell["notes"][0]
