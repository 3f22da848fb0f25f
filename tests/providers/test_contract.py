"""One contract for every provider, behind its real SDK, against a loopback server."""

import json
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.support.calling import ANSWER, QUESTION, READ, call, in_turn, sender
from tests.support.dialects import SIGNATURE
from tests.support.provider import CLOUDS, KEY, PREFIXES, Broken, Drop, Paced, Raw, Status, Text, calls, found
from tests.support.suites import counts, number_in, run_cell
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.providers import providers

GOOD = Text(ANSWER)
RESPONSES = "api:openai, for a model that has only Responses"
NOT_FOR_CHAT = Status(404, "This model is only supported in v1/responses and not in v1/chat/completions.")
CLAUDE = ("api:anthropic", "api:bedrock", "api:vertex")
GEMINI = ("api:gemini", "api:vertex-gemini")
CHAT = ("api:openai", "api:azure")


class Line:
    """A provider, and the server at its other end."""

    def __init__(self, kind, server):
        self.kind, self.server, self.prefix = kind, server, kind.partition(",")[0]

    def script(self, script):
        refuses_chat = self.kind == RESPONSES
        self.server.script = lambda asked: (
            NOT_FOR_CHAT if refuses_chat and "chat" in asked.path else script(asked)
        )

    def answer(self, *replies, **options):
        self.script(in_turn(*replies))
        return call(sender(self.prefix, **options))


@pytest.fixture(params=[*PREFIXES, *CLOUDS, RESPONSES])
def line(request, clouds):
    return Line(request.param, clouds)


def test_the_contract_covers_every_provider():
    assert set(providers()) == {*PREFIXES, *CLOUDS, "mock"}


def test_replies_become_findings_with_their_tokens(workspace, suite, line):
    line.script(lambda asked: {"findings": [found(89, 2)] * (number_in(asked.prompt) == 1)})
    result = run_cell(workspace, suite.target, "B3", f"{line.prefix}:one")
    assert (result.scorecard.status, counts(result)) == ("complete", (1, 0, 3, 4))
    assert (result.evaluation.input_tokens, result.evaluation.output_tokens) == (800, 80)
    assert result.evaluation.cost_usd == (0 if line.prefix == "local" else None)


def test_a_good_reply_names_its_model_and_counts_its_thinking_as_output(line):
    made = line.answer(Text(ANSWER, thinking='{"word": "wrong"}', model="one-2026"))
    assert (made.status, made.reply, made.served_model, made.reply_format) == (
        "ok",
        ANSWER,
        "one-2026",
        "schema",
    )
    assert (made.input_tokens, made.output_tokens, made.lost_attempts) == (100, 50, 0)
    assert made.reasoning_tokens == (None if line.prefix == "local" else 40)
    assert line.server.asked[-1].schema["required"] == ["word"]


def test_only_a_whole_answer_is_used(line):
    through = sender(line.prefix)
    for reply, status in [
        (Text(f'<think>Perhaps {{"word": "wrong"}}.</think>\n\n{ANSWER}'), "ok"),
        (Text(f"<think>{ANSWER}</think>"), "malformed"),
        (Text(f"<think>{ANSWER}"), "malformed"),
        (Text(ANSWER, "length"), "truncated"),
        (Text(ANSWER[:-3], "length"), "truncated"),
        (Text(ANSWER[:-3]), "malformed"),
        (Text(""), "malformed"),
    ]:
        line.script(in_turn(reply))
        made = call(through)
        assert (made.status, made.output_tokens) == (status, 10), reply


def test_a_slow_stream_is_not_timed_out(line):
    line.server.pieces = 12
    made = line.answer(Paced(GOOD, 0.05), timeout=0.5, attempts=1)
    assert (made.status, made.attempts) == ("ok", 1)
    assert line.server.asked[-1].body.get("stream") or "stream" in line.server.asked[-1].path


def test_a_stream_that_stalls_is_given_up_and_may_have_been_billed(line):
    made = line.answer(Broken(GOOD, stall=30), timeout=0.2, attempts=1)
    assert (made.status, made.reply, made.lost_attempts) == ("failed", None, 1)
    assert "Timeout" in made.error


def test_a_reply_that_breaks_off_is_asked_for_again(line):
    broken = [Broken(GOOD), Broken(GOOD, error={"code": 503, "message": "Overloaded"}), Drop()]
    broken += map(Raw, ["", "<html>Sign in</html>", "{}", "[]", "null", '{"choices": []}'])
    made = line.answer(*broken, GOOD, attempts=10)
    assert (made.status, made.reply, made.attempts, made.lost_attempts) == ("ok", ANSWER, 10, 9)


def test_a_refusal_costs_one_unit(line):
    moderation = {
        "code": 403,
        "message": "m requires moderation",
        "metadata": {"flagged_input": "credit balance"},
    }
    refusals = [
        Status(403, {"error": moderation}),
        Status(400, {"error": {"message": "The response was filtered", "code": "content_filter"}}),
        Status(400, {"error": {"message": "This request has been flagged", "code": "cyber_policy"}}),
        Broken(GOOD, error={"code": 400, "message": "Output blocked by content filtering policy"}),
        *[Text(ANSWER, "refusal")] * (line.prefix != "local"),
    ]
    line.script(in_turn(*refusals, GOOD))
    through = sender(line.prefix)
    made = [call(through) for _ in range(len(refusals) + 1)]
    assert [each.status for each in made] == ["refused"] * len(refusals) + ["ok"]
    assert [each.lost_attempts for each in made[:4]] == [0, 0, 0, 1]


def test_a_rate_limit_is_waited_out_and_is_not_billed(line, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    in_body = {
        "error": {"code": 429, "message": "Check your plan and billing", "details": [{"retryDelay": "9s"}]}
    }
    made = line.answer(Status(429, headers={"Retry-After": "7"}), Status(429, in_body), GOOD)
    assert (made.status, made.attempts, made.lost_attempts) == ("ok", 3, 0)
    assert list(filter(None, waits)) == [7, 9]


def test_a_spend_limit_stops_the_model(line):
    for limit in (
        Status(
            400, "You have reached your specified API usage limits. You will regain access on 2027-01-01."
        ),
        Status(429, {"error": {"message": "You exceeded your current quota", "code": "insufficient_quota"}}),
        Status(429, "Your project has exceeded its monthly spending cap."),
        Status(402, "Insufficient Balance"),
    ):
        line.script(in_turn(limit, GOOD))
        through = sender(line.prefix)
        for _ in range(2):
            with pytest.raises(ModelUnavailable, match="spend limit"):
                call(through)


def test_a_prompt_over_the_context_is_truncated(line):
    assert line.answer(Status(400, "The input exceeds the context length")).status == "truncated"


def test_a_refused_key_stops_the_model_and_is_not_quoted(line):
    with pytest.raises(ModelUnavailable, match="refused the API key") as raised:
        line.answer(Status(401, f"{KEY} is wrong"))
    assert KEY not in str(raised.value)


def test_tools_are_called_and_thinking_goes_back_with_their_results(line):
    wanted = [("read_file", {"path": "é.py"}), ("read_file", {"path": "b.py"})]
    line.script(lambda asked: GOOD if asked.results else calls(*wanted, thinking="hm-hm"))
    through, request = sender(line.prefix), replace(QUESTION, tools=(READ,))
    first = call(through, request)
    asked_for = first.message.tool_calls
    assert first.status == "ok"
    assert [(each.name, json.loads(each.arguments)) for each in asked_for] == wanted
    assert len({each.id for each in asked_for}) == 2

    results = [Message("tool", f"text {n}", tool_call_id=each.id) for n, each in enumerate(asked_for)]
    request = replace(request, messages=(*request.messages, first.message, *results))
    assert call(through, request).reply == ANSWER
    asked = line.server.asked[-1]
    assert (asked.results, asked.tools) == (["text 0", "text 1"], {"read_file": READ.parameters})
    assert ("hm-hm" if line.kind in ("local", "api:openai") else SIGNATURE) in json.dumps(asked.body)
    assert json.dumps(asked.body).count("b.py") == 1

    last = call(through, replace(request, must_answer=True))
    assert (last.reply, last.reply_format, line.server.asked[-1].tools) == (ANSWER, "schema", {})


def test_a_tool_call_that_is_cut_off_is_not_ok(line):
    line.script(in_turn(replace(calls(("read_file", {"path": "a"})), stop="length")))
    assert call(sender(line.prefix), replace(QUESTION, tools=(READ,))).status == "truncated"


def test_an_effort_is_sent_in_the_words_of_the_api(line):
    sent = []
    for options in ({"effort": "none"}, {"effort": "low", "think": "low"}):
        line.answer(GOOD, **options)
        sent.append(json.dumps(line.server.asked[-1].body).lower().replace("_", ""))
    words = {
        CLAUDE: ('"thinking": {"type": "disabled"}', '"effort": "low"'),
        GEMINI: ('"thinkingbudget": 0', '"thinkinglevel": "low"'),
        CHAT: ('"reasoningeffort": "none"', '"reasoningeffort": "low"'),
        (RESPONSES,): ('{"effort": "none"}', '{"effort": "low"}'),
        ("local",): ('"think": false', '"think": "low"'),
    }
    off, low = next(pair for kinds, pair in words.items() if line.kind in kinds)
    assert off in sent[0] and low in sent[1]


def test_no_usual_credential_goes_to_a_server_that_the_workspace_names(line, monkeypatch):
    for name in ("AWS_BEARER_TOKEN_BEDROCK", "GOOGLE_API_KEY", "OLLAMA_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, KEY)
    address = line.server.url + "/v1" * (line.prefix in ("api:openai", "api:vertex"))
    with suppress(ModelUnavailable):
        line.answer(GOOD, base_url=address)
    assert KEY not in str(line.server.asked[-1].headers)
    assert line.answer(GOOD, base_url=address, api_key_env="THEIRS", keys={"THEIRS": KEY}).status == "ok"
