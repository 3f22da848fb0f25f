"""What the outcomes of calls make of a cell, through each client that needs no extra."""

from operator import attrgetter

import pytest

from tests.support.commands import sql
from tests.support.provider import KEY, PREFIXES, Drop, Status, Text
from tests.support.suites import counts, number_in, run_cell
from vulnbench_dagster.core.chat import Message, Request
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.providers import open_provider, providers
from vulnbench_dagster.providers.options import Options
from vulnbench_dagster.store.loading import load_outcome

every_provider = pytest.mark.parametrize("prefix", PREFIXES)
CLEAN = {"findings": []}
REQUEST = Request((Message("system", "s"), Message("user", "é")), {"type": "object", "properties": {}})


def on_case(number, reply):
    return lambda asked: reply if number_in(asked.prompt) == number else CLEAN


@every_provider
def test_transient_failures_are_retried(workspace, suite, provider, prefix):
    failures = [Status(429), Status(500), Status(529), Drop()]
    provider.script = lambda asked: failures.pop() if failures else CLEAN
    assert run_cell(workspace, suite.target, "B3", f"{prefix}:one").scorecard.status == "complete"
    assert len(provider.asked) == 8 + 4


@every_provider
@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Status(500), "failed"),
        (Status(400, "bad request"), "failed"),
        (Status(400, "the input exceeds the context length"), "truncated"),
        (Text('{"findings": [{"cwe": 7', "length"), "truncated"),
        (Text('{"findings": []}', "length"), "truncated"),
        (Text("I see nothing wrong here."), "malformed"),
        (Text(""), "malformed"),
        ({"result": []}, "malformed"),
    ],
)
def test_a_bad_call_costs_one_unit_and_is_made_again_unless_cut_off(
    workspace, suite, provider, prefix, reply, status
):
    provider.script = on_case(3, reply)
    result = run_cell(workspace, suite.target, "B3", f"{prefix}:one")
    units = load_outcome(workspace, result.evaluation.evaluation_id).units
    assert [(unit.unit, unit.status) for unit in units if unit.status != "ok"] == [("case_003.py", status)]
    assert (result.scorecard.status, result.evaluation.coverage) == ("incomplete", 7 / 8)
    assert counts(result) == (0, 0, 4, 4)

    provider.script, provider.asked = lambda asked: CLEAN, []
    again = run_cell(workspace, suite.target, "B3", f"{prefix}:one").scorecard.status
    expected = ("incomplete", []) if isinstance(reply, Text) and reply.stop == "length" else ("complete", [3])
    assert (again, [number_in(asked.prompt) for asked in provider.asked]) == expected


@pytest.mark.parametrize("prefix", ["api:anthropic", "api:openai"])
def test_a_refusal_is_not_a_clean_file(workspace, suite, provider, prefix):
    provider.script = on_case(3, Text('{"findings": []}', "refusal"))
    result = run_cell(workspace, suite.target, "B3", f"{prefix}:one")
    assert result.scorecard.status == "incomplete"
    assert "1 refused" in result.scorecard.error


@pytest.mark.parametrize(
    ("prefix", "variable"), [("api:anthropic", "ANTHROPIC_API_KEY"), ("api:openai", "OPENAI_API_KEY")]
)
def test_a_wrong_key_stops_the_model_and_is_stored_nowhere(
    workspace, suite, provider, monkeypatch, prefix, variable
):
    wrong = f"{KEY}-wrong"
    monkeypatch.setenv(variable, wrong)
    result = run_cell(workspace, suite.target, "B3", f"{prefix}:one")
    assert (result.scorecard.status, counts(result)) == ("failed", (None,) * 4)
    assert variable in result.scorecard.error
    assert len(provider.asked) == 1
    assert wrong not in str(sql("FROM scorecards") + sql("FROM model_calls"))


@every_provider
def test_an_unknown_model_stops_at_once(workspace, suite, provider, prefix):
    result = run_cell(workspace, suite.target, "B3", f"{prefix}:absent")
    assert result.scorecard.status == "failed"
    assert "Unknown model" in result.scorecard.error
    assert len(provider.asked) <= 1


@every_provider
def test_a_server_that_is_down_fails_the_cell(workspace, suite, provider, prefix, monkeypatch, dead_url):
    for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OLLAMA_HOST"):
        monkeypatch.setenv(name, dead_url)
    result = run_cell(workspace, suite.target, "B3", f"{prefix}:one")
    assert result.scorecard.status == "failed"
    assert "Cannot reach" in result.scorecard.error


@every_provider
def test_models_are_listed(workspace, provider, prefix):
    names = open_provider(workspace, f"{prefix}:any").models()
    assert [name.removesuffix(":latest") for name in names] == ["one", "two"]


def test_ollama_may_not_cut_a_prompt_and_a_full_context_is_taken_for_a_cut(workspace, suite, provider):
    provider.script = on_case(3, Text('{"findings": []}', usage={"prompt_eval_count": 32768}))
    result = run_cell(workspace, suite.target, "B3", "local:one")
    assert "1 truncated" in result.scorecard.error
    assert {(asked.body["truncate"], asked.body["options"]["num_ctx"]) for asked in provider.asked} == {
        (False, 32768)
    }


def test_a_price_of_the_user_gives_the_cost(workspace, suite, provider):
    (workspace.resources / "prices.toml").write_text('["api:openai:one"]\ninput = 2\noutput = 10\n')
    result = run_cell(workspace, suite.target, "B3", "api:openai:one")
    assert result.evaluation.cost_usd == pytest.approx((800 * 2 + 80 * 10) / 1e6)


def test_mock_is_deterministic_finds_something_and_is_marked(workspace, suite):
    first = run_cell(workspace, suite.target, "B3", "mock")
    second = run_cell(workspace, suite.target, "B3", "mock", fresh_since=first.scorecard.scored_at)
    assert first.evaluation.evaluation_id != second.evaluation.evaluation_id
    assert counts(first) == counts(second)
    assert first.evaluation.n_findings > 0
    assert first.evaluation.is_mock
    assert "no real model" in first.scorecard.notes[0]


@pytest.mark.parametrize(
    ("prefix", "method", "variable"),
    [
        ("api:anthropic", "messages.create", "ANTHROPIC_AUTH_TOKEN"),
        ("api:openai", "chat.completions.create", "OPENAI_PROJECT_ID"),
    ],
)
def test_a_request_is_the_one_that_the_sdk_would_send(provider, monkeypatch, prefix, method, variable):
    monkeypatch.setenv(variable, KEY)
    ours = providers()[prefix]("one", Options(effort="low"))
    ours.complete(REQUEST, 1)
    assert list(attrgetter(method)(ours.client)(**provider.asked[0].body))
    plain, typed = provider.asked
    assert plain.body == typed.body
    assert KEY in str(plain.headers)
    differing = {name for name, _ in set(plain.headers.items()) ^ set(typed.headers.items())}
    assert {name for name in differing if not name.startswith("x-stainless")} <= {"content-length"}


@pytest.mark.parametrize("prefix", ["api:anthropic", "api:openai"])
def test_a_key_with_a_line_ending_is_not_quoted_in_the_error(workspace, provider, monkeypatch, prefix):
    for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(variable, f"{KEY}\r")
    with pytest.raises(ModelUnavailable, match="line ending") as raised:
        open_provider(workspace, f"{prefix}:one").complete(REQUEST, 1)
    assert KEY not in str(raised.value)
