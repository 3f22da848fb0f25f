import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import pytest

from tests.support.commands import sql, vulnbench
from tests.support.matrix import Daemon, declare
from tests.support.provider import Text
from vulnbench_dagster.declarations.axes import declared_models

WATCH = 'patterns = ["local:new*"]\nsmoke_files = 2\nattempts = 2\n'


@pytest.fixture
def posts(monkeypatch):
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("VULNBENCH_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/hook")
        yield received
        server.shutdown()


def discovered(expect=0):
    return vulnbench("models", "discover", expect=expect).out.split()


def test_only_later_models_that_fit_a_pattern_are_releases(workspace, provider, suite):
    declare(workspace, suite, automation=WATCH)
    provider.models["new-old"] = "a"
    assert discovered() == []
    provider.models |= {"new-1": "b", "other": "c"}
    assert vulnbench("models", "discover", "--dry-run").out.split() == ["local:new-1"]
    assert discovered() == ["local:new-1"]
    assert discovered() == []
    declare(workspace, suite, automation='patterns = ["local:*"]')
    assert discovered() == []


def test_a_whole_new_catalog_is_not_run(workspace, provider, suite):
    declare(workspace, suite, automation=WATCH)
    discovered()
    provider.models = {f"new-{number}": "x" for number in range(6)}
    ended = vulnbench("models", "discover")
    assert (ended.out, "most_releases" in ended.err) == ("", True)


def test_a_provider_that_is_down_stops_no_other_and_has_no_back_catalog_run(
    workspace, provider, suite, monkeypatch, dead_url
):
    declare(workspace, suite, automation='patterns = ["local:*", "api:anthropic:*", "api:openai:*"]')
    monkeypatch.setenv("OLLAMA_HOST", dead_url)
    assert discovered(expect=1) == []
    provider.models["three"] = "c"
    assert sorted(discovered(expect=1)) == ["api:anthropic:three", "api:openai:three"]
    monkeypatch.setenv("OLLAMA_HOST", provider.url)
    assert discovered() == []


def test_the_schedule_launches_only_when_a_list_has_changed(workspace, provider, suite):
    declare(workspace, suite, automation=WATCH)
    daemon = Daemon(workspace)
    schedule = daemon.definitions.resolve_schedule_def("new_models")

    def launches():
        return len(schedule.evaluate_tick(dg.build_schedule_context(daemon.instance)).run_requests or [])

    assert (launches(), launches()) == (1, 1)
    daemon.definitions.resolve_job_def("discover_models").execute_in_process()
    assert launches() == 0
    provider.models["new-1"] = "b"
    assert launches() == 1


def test_a_release_gets_a_smoke_test_then_the_matrix_and_is_announced_once(workspace, provider, suite, posts):
    declare(workspace, suite, automation=WATCH)
    discovered()
    provider.models["new-1"] = "b"
    discovered()
    daemon = Daemon(workspace)
    daemon.tick(), daemon.tick()
    assert (len(provider.asked), declared_models(workspace)) == (2, {})
    daemon.settle(), daemon.settle()
    assert (len(provider.asked), list(declared_models(workspace))) == (8, ["local:new-1"])
    [post] = posts
    assert (post["model"], post["stage"]) == ("local:new-1", "done")
    assert [(row["status"], row["is_sample"]) for row in post["results"]] == [("complete", False)]


def test_a_release_that_answers_in_prose_never_gets_the_matrix(workspace, provider, suite, posts):
    declare(workspace, suite, automation=WATCH)
    discovered()
    provider.models["new-1"], provider.script = "b", lambda asked: Text("It looks fine to me.")
    discovered()
    Daemon(workspace).settle()
    assert sql("SELECT DISTINCT is_sample, status FROM scorecards") == [(True, "incomplete")]
    assert [post["stage"] for post in posts] == ["rejected"]
    assert "failed its smoke test" in vulnbench("models", "list").out


def test_new_weights_under_a_declared_name_are_measured_again(workspace, provider, suite):
    declare(workspace, suite, models=["local:one", "local:two"], automation=WATCH)
    discovered()
    daemon = Daemon(workspace)
    daemon.settle()
    provider.models["one"] = "digest-3"
    assert discovered() == ["local:one"]
    assert {key for key, _ in daemon.settle()} == {"local:one|suite"}
    assert sql("SELECT model_identity FROM leaderboard WHERE NOT is_sample ORDER BY model") == [
        ("local:one:latest@digest-3",),
        ("local:two:latest@digest-2",),
    ]


def test_backfill_takes_a_release_all_the_way_with_no_daemon(workspace, provider, suite):
    declare(workspace, suite, automation=WATCH)
    discovered()
    provider.models["new-1"] = "b"
    discovered()
    vulnbench("backfill")
    assert sql("SELECT n_units FROM leaderboard ORDER BY 1") == [(2,), (8,)]
    assert len(provider.asked) == 8


@pytest.mark.parametrize(
    ("line", "cause"), [('patterns = ["claude-*"]', "must start with"), ("daly_budget = 3", "daly_budget")]
)
def test_a_wrong_setting_is_named(workspace, suite, line, cause):
    declare(workspace, suite, automation=line)
    assert cause in vulnbench("models", "discover", expect=2).err
