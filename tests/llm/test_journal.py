"""What has been bought is not bought again."""

import socket

import pytest

from tests.support.provider import Status, Text
from tests.support.suites import run_cell
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.identity import plain_identity

MODEL = "api:openai:one"


@pytest.fixture
def run(workspace, suite, provider):
    return lambda **settings: run_cell(workspace, suite.target, "B3", MODEL, **settings)


@pytest.mark.parametrize(("stop", "status"), [("length", "truncated"), ("refusal", "refused")])
def test_a_reply_that_was_cut_off_or_refused_is_bought_once(workspace, provider, run, stop, status):
    provider.script = lambda asked: Text('{"find', stop=stop)
    first, second = run(), run()
    assert (len(provider.asked), second.scorecard.status) == (8, "incomplete")
    assert status in second.scorecard.error
    assert first == second
    run(fresh_since=now())
    assert len(provider.asked) == 16
    workspace.resources.mkdir(exist_ok=True)
    (workspace.resources / "providers.toml").write_text('["api:openai"]\nmax_tokens = 20000\n')
    run()
    assert len(provider.asked) == 24


def test_a_prompt_turned_down_as_too_long_cost_nothing_and_is_tried_on_a_larger_server(provider, run):
    provider.script = lambda asked: Status(400, "maximum context length")
    assert run().evaluation.cost_usd == 0
    provider.script = lambda asked: {"findings": []}
    assert run().scorecard.status == "complete"


@pytest.fixture
def spell(provider, monkeypatch):
    return lambda host: monkeypatch.setenv("OPENAI_BASE_URL", f"http://{host}:{provider.server_port}/v1")


@pytest.mark.parametrize("host", ["localhost", "host.docker.internal"])
def test_another_spelling_of_the_address_repays_nothing(provider, run, spell, host, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: resolve("127.0.0.1", *rest, **more))
    monkeypatch.setenv("no_proxy", "*")
    first = run()
    spell(host)
    assert (run(), len(provider.asked)) == (first, 8)


def test_lines_written_under_two_spellings_are_all_found(provider, run, spell, monkeypatch, suite, tmp_path):
    checkpoint = tmp_path / "calls.jsonl"
    with monkeypatch.context() as earlier:  # as release 0.1, which kept each spelling apart
        earlier.setattr("vulnbench_dagster.llm.model.plain_identity", str)
        earlier.setattr("vulnbench_dagster.llm.journal.plain_identity", str)
        run(knobs={"max_files": 3})
        spell("localhost")
        run(knobs={"max_files": 6}, checkpoint=checkpoint)
    assert len(provider.asked) == 9
    spell("127.0.0.1")
    assert (run().scorecard.status, len(provider.asked)) == ("complete", 11)
    run_cell(Workspace(tmp_path / "other"), suite.target, "B3", MODEL, checkpoint=checkpoint)
    assert len(provider.asked) == 13


def test_another_server_is_asked_itself(provider, run, monkeypatch):
    run()
    with type(provider)() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{other.url}/v1")
        run()
        assert len(other.asked) == 8


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("", "https://api.openai.com/v1", True),
        ("http://127.0.0.1:8000/v1", "http://host.docker.internal:8000/v1", True),
        ("http://[::1]:8000/v1", "http://LOCALHOST:8000/v1", True),
        ("https://gpu.example/v1", "https://GPU.example:443/v1", True),
        ("", "https://api.openai.com.example/v1", False),
        ("http://127.0.0.1:8000/v1", "http://127.0.0.2:8000/v1", False),
        ("http://localhost:8000/a/v1", "http://localhost:8000/b/v1", False),
        ("http://gpu1:8000/v1", "http://gpu2:8000/v1", False),
    ],
)
def test_which_addresses_are_one_server(one, other, is_same):
    first, second = (plain_identity(f"{MODEL} at {each}" if each else MODEL) for each in (one, other))
    assert (first == second) == is_same
