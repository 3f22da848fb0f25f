"""The meter, between the makers' own clients and the stand-in provider."""

import json
from contextlib import contextmanager

import httpx2
import pytest

from tests.support.money import foresee_exactly
from tests.support.provider import KEY, PREFIXES, Broken, Paced, Status, Text
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.llm.meter import Meter
from vulnbench_dagster.llm.meter.server import serving
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.llm.orders import Origin
from vulnbench_dagster.llm.session import Session

TURNS = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
CHAT = {"model": "one", "messages": TURNS}


@pytest.fixture
def door_to(workspace, provider):
    """A call costs $0.12."""
    prices = (f'["{prefix}:one"]\ninput = 1000\noutput = 2000\n' for prefix in PREFIXES)
    (workspace.resources / "prices.toml").write_text("".join(prices))
    provider.script = lambda asked: Text("Hi there")

    @contextmanager
    def opened(name="api:openai:one", **settings):
        session = Session(Model(workspace, name, Settings(**settings)), Origin(target="t", condition="c"))
        with serving(Meter(session)) as door:
            yield door

    return opened


def post(door, body=CHAT, path="/v1/chat/completions", key=None):
    headers = {"authorization": f"Bearer {key or door.key}"}
    return httpx2.post(door.url + path, json=body, headers=headers, trust_env=False)


def by_anthropic(variables, stream):
    import anthropic

    client = anthropic.Anthropic(
        base_url=variables["ANTHROPIC_BASE_URL"], api_key=variables["ANTHROPIC_API_KEY"]
    )
    asked = {"model": "one", "max_tokens": 99, "system": [{"type": "text", "text": "Be brief."}]}
    asked["messages"] = [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}]
    if not stream:
        return client.messages.create(**asked).content[0].text
    with client.messages.stream(**asked) as reply:
        return reply.get_final_text()


def openai_client(variables):
    import openai

    return openai.OpenAI(base_url=variables["OPENAI_BASE_URL"], api_key=variables["OPENAI_API_KEY"])


def by_chat(variables, stream):
    reply = openai_client(variables).chat.completions.create(**CHAT, stream=stream)
    if not stream:
        return reply.choices[0].message.content
    return "".join(chunk.choices[0].delta.content or "" for chunk in reply)


def by_responses(variables, stream):
    reply = openai_client(variables).responses.create(model="one", input=TURNS, stream=stream)
    return "".join(getattr(event, "delta", "") for event in reply) if stream else reply.output_text


def by_ollama(variables, stream):
    import ollama

    reply = ollama.Client(variables["OLLAMA_HOST"]).chat(**CHAT, stream=stream)
    return "".join(chunk.message.content for chunk in (reply if stream else [reply]))


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("prefix", "ask"),
    [
        ("api:anthropic", by_anthropic),
        ("api:openai", by_chat),
        ("api:openai", by_responses),
        ("local", by_ollama),
    ],
)
def test_a_call_is_passed_on_journalled_and_never_bought_twice(door_to, provider, prefix, ask, stream):
    for _ in ("sent", "from the journal"):
        with door_to(f"{prefix}:one") as door:
            assert ask(door.environment(), stream) == "Hi there"
        [call] = door.meter.model.journal.latest()
        assert (call.input_tokens, call.output_tokens, call.cost_usd) == (100, 10, pytest.approx(0.12))
        assert (call.reply, call.served_model, door.meter.session.usage()["n_calls"]) == (
            "Hi there",
            "one",
            1,
        )
        assert KEY not in door.environment().values()
    [asked] = provider.asked
    assert "vulnbench-" not in str(asked.headers)


def test_a_request_sent_twice_in_one_run_gets_two_replies(door_to, provider):
    provider.script = lambda asked: Text(str(len(provider.asked)))
    for _ in range(2):
        with door_to() as door:
            assert [post(door).json()["choices"][0]["message"]["content"] for _ in range(2)] == ["1", "2"]


@pytest.mark.parametrize(
    "form",
    [
        "Today's date is 2026-12-{}.",
        "Today's date: Wed Dec {} 2026",
        "<current_date>2026-12-{}</current_date>",
    ],
)
def test_the_next_day_repays_no_call(door_to, provider, form):
    for day in (30, 31):
        with door_to() as door:
            post(door, CHAT | {"messages": [TURNS[0], {"role": "user", "content": form.format(day)}]})
    assert [each.prompt for each in provider.asked] == [form.format(30)]


def test_a_stream_is_passed_on_while_it_lasts_and_counted_if_the_tool_leaves(door_to, provider):
    provider.script = lambda asked: Paced(Text("Hi there"), 0.2)
    with door_to() as door:
        url, headers = f"{door.url}/v1/chat/completions", {"x-api-key": door.key}
        with httpx2.stream("POST", url, json=CHAT | {"stream": True}, headers=headers) as reply:
            next(reply.iter_lines())
            assert door.meter.calls == []
    assert [(call.input_tokens, call.output_tokens) for call in door.meter.calls] == [(100, 10)]


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"key": KEY}, 401),
        ({"body": CHAT | {"model": "two"}}, 400),
        ({"body": ["no object"]}, 400),
        ({"path": "/v1/messages"}, 404),
        ({"path": "/v1/batches"}, 404),
    ],
)
def test_nothing_is_forwarded_but_a_call_to_the_model_of_the_cell(door_to, provider, request_, status):
    with door_to() as door:
        assert post(door, **request_).status_code == status
    assert provider.asked == []


def test_the_provider_is_not_asked_to_search_the_web_or_for_a_dearer_tier(door_to, provider):
    own = {"type": "function", "function": {"name": "web_search", "parameters": {}}}
    with door_to() as door:
        extras = {"web_search_options": {}, "service_tier": "priority"}
        post(door, CHAT | {"tools": [{"type": "web_search"}, own]} | extras)
    assert provider.asked[0].body == CHAT | {"tools": [own]}


def test_ollama_is_told_not_to_cut_a_prompt(door_to, provider):
    with door_to("local:one") as door:
        by_ollama(door.environment(), stream=False)
    assert provider.asked[0].body["truncate"] is False


def test_the_effort_of_a_named_model_replaces_that_of_the_tool(door_to, provider, workspace):
    workspace.partitions.mkdir()
    (workspace.partitions / "models.toml").write_text('[keen]\nspec = "api:openai:one"\neffort = "high"')
    with door_to("keen") as door:
        post(door, CHAT | {"reasoning_effort": "low"})
    assert provider.asked[0].body["reasoning_effort"] == "high"


def test_no_call_is_sent_beyond_the_budget(door_to, provider, monkeypatch):
    foresee_exactly(monkeypatch)
    with door_to(budget=0.3) as door:
        assert [post(door).status_code for _ in range(4)] == [200, 200, 402, 402]
    assert (len(provider.asked), door.meter.stopped.is_set()) == (2, True)


def test_an_error_reaches_the_tool_as_it_is_but_for_the_key(door_to, provider):
    provider.script = lambda asked: Status(429, f"slow down, {KEY}", {"retry-after": "7"})
    with door_to() as door:
        reply = post(door)
        assert (reply.status_code, reply.headers["retry-after"]) == (429, "7")
        assert "slow down" in reply.text
        assert KEY not in reply.text + json.dumps([vars(call) for call in door.meter.calls], default=str)
        assert door.meter.unanswered
        provider.script = lambda asked: Text("Hi there")
        assert post(door).is_success
    assert not door.meter.unanswered


def test_a_stream_that_breaks_off_is_no_reply_and_counts_against_the_budget(door_to, provider, monkeypatch):
    foresee_exactly(monkeypatch)
    provider.script = lambda asked: Broken(Text("Hi there"))
    with door_to(budget=0.2) as door:
        with pytest.raises(httpx2.RemoteProtocolError):
            post(door, CHAT | {"stream": True})
        assert post(door).status_code == 402
    assert [(call.status, call.lost_attempts) for call in door.meter.calls] == [("failed", 1)]
