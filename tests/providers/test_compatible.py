"""How servers that follow OpenAI, and Ollama, differ from it."""

import json

import pytest

import vulnbench_dagster as vb
from tests.support.calling import ANSWER, call, in_turn, sender
from tests.support.commands import sql
from tests.support.provider import Raw, Status, Text
from tests.support.suites import number_in, run_cell
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.llm.sender import REJECTIONS_IN_A_ROW

GOOD = Text(ANSWER)
CLEAN = '{"findings": []}'
MODEL = "api:openai:one"
NO_SCHEMAS = Status(400, "This response_format type is unavailable now")


def without_schemas(reply):
    return lambda asked: NO_SCHEMAS if asked.body["response_format"]["type"] == "json_schema" else reply


@pytest.mark.parametrize(
    ("parameter", "words"),
    [
        ("max_tokens", "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens'."),
        ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ("stream", "Unsupported value: 'stream' does not support true with this model."),
    ],
)
def test_a_parameter_is_rejected_once(provider, parameter, words):
    provider.script = lambda asked: Status(400, words) if parameter in asked.body else GOOD
    through = sender("api:openai", max_tokens=77)
    assert [call(through).status, call(through).status, len(provider.asked)] == ["ok", "ok", 3]
    body = provider.asked[-1].body
    assert body.get("max_tokens", body.get("max_completion_tokens")) == 77


def test_azure_is_asked_for_max_completion_tokens_from_the_start(clouds):
    clouds.script = in_turn(GOOD)
    call(sender("api:azure"))
    assert ["max_completion_tokens" in asked.body for asked in clouds.asked] == [True]


def test_a_server_with_no_schemas_has_it_in_the_prompt_and_that_is_recorded(workspace, suite, provider):
    provider.script = without_schemas(Text(CLEAN))
    result = run_cell(workspace, suite.target, "B3", MODEL)
    assert result.scorecard.status == "complete" and "findings" in provider.asked[-1].schema["required"]
    assert sql("SELECT DISTINCT reply_format FROM model_calls") == [("json",)]
    assert "only in the prompt" in " ".join(result.scorecard.notes)


def whole(content, stop="stop", **usage):
    usage = {"prompt_tokens": 100, "completion_tokens": 10} | usage
    return Raw(
        json.dumps({"choices": [{"message": {"content": content}, "finish_reason": stop}], "usage": usage})
    )


@pytest.mark.parametrize("prefix", ["api:openai", "api:azure"])
def test_chunks_of_content_and_other_words_for_a_stop(clouds, prefix):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"word": "wrong"}'}]}
    chunks = [thinking, *({"type": "text", "text": part} for part in (ANSWER[:4], ANSWER[4:]))]
    clouds.script = in_turn(whole(chunks), Text(ANSWER, "eos"), whole(ANSWER, "model_length"))
    through = sender(prefix)
    assert [(made.status, made.reply) for made in (call(through) for _ in range(3))] == [
        ("ok", ANSWER),
        ("ok", ANSWER),
        ("truncated", ANSWER),
    ]


def test_thinking_that_shows_only_in_the_total_is_billed(workspace, suite, provider):
    workspace.resources.mkdir(exist_ok=True)
    (workspace.resources / "prices.toml").write_text(f'["{MODEL}"]\ninput = 1\noutput = 10\n')
    provider.script = in_turn(whole(CLEAN, total_tokens=1110))
    evaluation = run_cell(workspace, suite.target, "B3", MODEL).evaluation
    assert evaluation.cost_usd == pytest.approx(8 * (100 + 1010 * 10) / 1e6)
    assert sql("SELECT DISTINCT output_tokens, reasoning_tokens FROM model_calls") == [(1010, 1000)]


def test_a_model_that_changes_under_its_name_is_pointed_out(workspace, suite, provider):
    def notes(served, **settings):
        provider.script = in_turn(Text(CLEAN, model=served))
        return " ".join(run_cell(workspace, suite.target, "B3", MODEL, **settings).scorecard.notes)

    assert "changed" not in notes("one-may", knobs={"max_files": 3})
    assert "mixes one-june (5 calls) and one-may (3 calls)" in notes("one-june")
    assert "one-june gave this result, and one-may answered other" in notes("one-june", fresh_since=now())


def test_the_refusal_rate_is_shown(workspace, suite, provider):
    provider.script = lambda asked: Text(CLEAN, "refusal" if number_in(asked.prompt) < 3 else "stop")
    assert "The refusal rate is 25.0%." in run_cell(workspace, suite.target, "B3", MODEL).scorecard.error
    assert sql("SELECT refusal_rate FROM leaderboard") == [(0.25,)]


def test_when_every_call_is_rejected_few_are_sent(provider):
    provider.script = in_turn(Status(400, "temperature is too high"))
    through, reasons = sender("api:openai"), []
    for _ in range(200):
        try:
            reasons.append(call(through).error)
        except UnitError as unsent:
            reasons.append(unsent.reason)
    assert len(provider.asked) == REJECTIONS_IN_A_ROW + 5
    assert all("temperature is too high" in reason for reason in reasons)


def test_ollama_behind_this_api_is_asked_by_its_own_which_cuts_nothing(provider):
    provider.fingerprint, provider.ollama_version = "fp_ollama", "0.24.0"
    too_long = Status(400, "the input length exceeds the context length")
    provider.script = lambda asked: too_long if asked.body.get("truncate") is False else GOOD
    through = sender("api:openai")
    assert [call(through).status, call(through).status] == ["truncated"] * 2
    assert [asked.path for asked in provider.asked] == ["/v1/chat/completions", "/api/chat", "/api/chat"]


@pytest.mark.parametrize(("count", "status"), [(12, "ok"), (2, "truncated"), (4096, "truncated")])
def test_behind_a_gateway_the_count_shows_the_cut(provider, count, status):
    provider.fingerprint, provider.script = "fp_ollama", in_turn(Text(ANSWER, usage={"prompt_tokens": count}))
    assert call(sender("api:openai")).status == status


@pytest.mark.parametrize("loose", ["It looks fine.", '{"other": 1}'])
@pytest.mark.parametrize(
    ("capabilities", "paths", "status"),
    [(["thinking"], ["chat", "generate", "generate"], "ok"), ([], ["chat", "chat"], "malformed")],
)
def test_a_schema_that_ollama_ignores_for_a_thinking_model_is_enforced_by_its_other_api(
    provider, loose, capabilities, paths, status
):
    provider.capabilities = capabilities
    provider.script = lambda asked: Text(loose) if asked.path == "/api/chat" else GOOD
    through = sender("local")
    assert [call(through).status, call(through).status] == [status] * 2
    assert [asked.path.removeprefix("/api/") for asked in provider.asked] == paths
    body = provider.asked[-1].body
    assert (body["truncate"], body["think"], body["format"]["required"]) == (False, False, ["word"])


@pytest.mark.parametrize(
    ("script", "state", "words"),
    [
        (in_turn(Text('{"state": "ready"}', model="one-may")), "ok", "one-may answered"),
        (in_turn(Text('{"hello": 1}')), "note", "did not enforce it"),
        (without_schemas(Text("{}")), "note", "JSON and no schema"),
        (in_turn(Status(400, "max_tokens is too large")), "problem", "max_tokens is too large"),
        (in_turn(Status(402, "Insufficient Balance")), "problem", "no credit"),
    ],
)
def test_doctor_finds_out_what_a_server_supports(workspace, provider, script, state, words):
    provider.script = script
    doctor = vb.Workspace(workspace.root).doctor
    assert doctor(conditions=["B3"], models=[MODEL], call=False) and provider.asked == []
    [check] = [each for each in doctor(conditions=["B3"], models=[MODEL]) if each.subject.startswith("call")]
    assert (check.state, words in check.detail) == (state, True)
    if state != "problem":
        assert sql("SELECT condition, input_tokens FROM model_calls") == [("doctor", 100)]
