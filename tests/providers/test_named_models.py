import pytest

import vulnbench_dagster as vb
from tests.support.commands import sql, vulnbench
from tests.support.matrix import Daemon, declare
from tests.support.provider import KEY, PREFIXES, FakeProvider
from tests.support.suites import run_cell


def named(workspace, text):
    workspace.partitions.mkdir(exist_ok=True)
    (workspace.partitions / "models.toml").write_text(text)


def test_two_efforts_and_two_servers_stand_side_by_side(workspace, provider, suite, monkeypatch):
    declare(workspace, suite, automation="daily_budget = 5")
    (workspace.resources / "prices.toml").write_text(
        '["api:openai:one"]\ninput = 10\noutput = 0\n[ours]\ninput = 0\noutput = 0'
    )
    monkeypatch.setenv("OUR_SERVER", KEY)
    with FakeProvider() as second:
        named(
            workspace,
            '[low]\nspec = "api:openai:one"\neffort = "low"\n'
            '[high]\nspec = "api:openai:one"\neffort = "high"\n'
            f'[ours]\nspec = "api:openai:one"\nbase_url = "{second.url}/v1"\napi_key_env = "OUR_SERVER"\n',
        )
        assert {key for key, _ in Daemon(workspace).settle()} == {
            "suite",
            "low|suite",
            "high|suite",
            "ours|suite",
        }
    assert sorted(each.body["reasoning_effort"] for each in provider.asked) == ["high"] * 8 + ["low"] * 8
    assert len(second.asked) == 8
    assert sql("SELECT model, status, round(cost_usd, 6) FROM leaderboard ORDER BY model") == [
        ("high", "complete", 0.008),
        ("low", "complete", 0.008),
        ("ours", "complete", 0),
    ]
    assert vb.Workspace().compare("B3,low", "B3,high").verdict == "tie"


@pytest.mark.parametrize("prefix", PREFIXES)
def test_the_usual_key_is_never_sent_to_another_server(workspace, provider, suite, prefix, monkeypatch):
    for name in ("OLLAMA_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, KEY)
    with FakeProvider() as other:
        address = other.url + "/v1" * (prefix == "api:openai")
        named(workspace, f'[theirs]\nspec = "{prefix}:one"\nbase_url = "{address}"')
        run_cell(workspace, suite.target, "B3", "theirs")
    assert other.asked and not provider.asked
    assert KEY not in str([each.headers for each in other.asked])


def test_naming_a_model_repays_no_call(workspace, provider, suite):
    run_cell(workspace, suite.target, "B3", "local:one")
    named(workspace, '[mine]\nspec = "local:one"')
    assert run_cell(workspace, suite.target, "B3", "mine").evaluation.model == "mine"
    assert len(provider.asked) == 8


def test_two_efforts_of_a_bare_spec_are_two_variants(workspace, provider, suite):
    for effort in ("low", "high"):
        (workspace.resources / "providers.toml").write_text(f'["api:openai"]\neffort = "{effort}"')
        run_cell(workspace, suite.target, "B3", "api:openai:one")
    assert sql("SELECT variant_json->>'effort' FROM leaderboard ORDER BY 1") == [("high",), ("low",)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('spec = "local:one"\nefort = "high"', "[mine]: efort"),
        ('spec = "one"', "[mine]: 'one' is not a model spec"),
        ('spec = "local:one"\nbase_url = "localhost:11434"', "base_url"),
        ('effort = "high"', "'mine' is not a model spec"),
    ],
)
def test_a_bad_table_is_named(workspace, table, cause):
    named(workspace, f"[mine]\n{table}")
    assert cause in vulnbench("run", "--target", "demo", "--condition", "B3", "--model", "mine", expect=2).err


@pytest.mark.parametrize(
    ("prefix", "setting"), [("local", 'effort = "high"'), ("api:anthropic", "temperature = 0")]
)
def test_a_setting_that_would_not_be_sent_is_refused(workspace, provider, prefix, setting):
    named(workspace, f'[mine]\nspec = "{prefix}:one"\n{setting}')
    refusal = vulnbench("run", "--target", "demo", "--condition", "B3", "--model", "mine", expect=2).err
    assert f"has no setting {setting.split()[0]}." in " ".join(refusal.split())
    assert not provider.asked
