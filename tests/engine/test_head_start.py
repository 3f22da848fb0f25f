"""A large cell's calls leave while Dagster starts."""

import signal
import subprocess
import sys
import threading
import time

import pytest

import vulnbench_dagster as vb
from tests.support.commands import sql, wait_until
from vulnbench_dagster import launcher
from vulnbench_dagster.assets import targets
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.engine import head_start
from vulnbench_dagster.partitions import partition_key
from vulnbench_dagster.resources.instance import open_instance
from vulnbench_dagster.resources.liveness import attending
from vulnbench_dagster.resources.pools import ensure_pool

MODEL = "api:openai:one"
SECONDS_TO_HEAR = 1
"""The worker is idle then, and learns at once that it is to stop."""


@pytest.fixture
def run(workspace, suite, provider, monkeypatch):
    monkeypatch.setattr(head_start, "LEAST_FILES", 8)
    given = {"source": suite.target.source, "ground_truth": suite.target.ground_truth, "name": "suite"}
    return lambda **own: vb.Workspace(workspace.root, **own).run(
        ["B3"], models=[MODEL], concurrency=2, blind=True, **given
    )


@pytest.fixture
def workers(monkeypatch):
    started, begin = [], head_start.HeadStart.__init__
    monkeypatch.setattr(
        head_start.HeadStart, "__init__", lambda self, *given: started.append(self) or begin(self, *given)
    )
    yield started
    for each in started:
        each._process.kill()


def before_dagster(monkeypatch, act):
    run_cells = launcher.run_cells
    monkeypatch.setattr(launcher, "run_cells", lambda *given: act() or run_cells(*given))


def hold_after_one(provider):
    """The first call goes alone, and is answered. The others wait for the event."""
    answer, go_on = provider.script, threading.Event()
    provider.script = lambda asked: (len(provider.asked) == 1 or go_on.wait(120)) and answer(asked)
    return go_on


def test_the_calls_leave_before_dagster_starts_and_the_run_shows_the_cell(
    workspace, provider, run, workers, monkeypatch
):
    checked, hints_left, advanced = [], targets.hints_left, []
    monkeypatch.setattr(targets, "hints_left", lambda *given: checked.append(1) or hints_left(*given))
    monkeypatch.setattr(Progress, "advance", lambda self, task: advanced.append(task))
    before_dagster(monkeypatch, lambda: wait_until(lambda: len(provider.asked) == 8, "all calls") and None)
    [result] = run()
    assert checked and (result.status, len(provider.asked), len(advanced)) == ("complete", 8, 8)
    assert [each.evaluation_id for each in workers[0].result()] == [result.evaluation_id]
    [(run_id,)] = sql("SELECT dagster_run_id FROM evaluations UNION SELECT dagster_run_id FROM model_calls")
    with open_instance(workspace) as instance:
        shown = instance.get_run_by_id(run_id)
    assert shown.is_success and shown.tags["dagster/partition"] == partition_key("suite", MODEL)


def test_beside_another_run_no_call_leaves_before_the_pool_is_asked(workspace, run, workers):
    with attending(workspace, "other"):
        assert run()[0].status == "complete"
    assert not workers


def test_a_key_that_the_caller_gave_is_used_and_redacted_by_the_worker(workspace, provider, run, workers):
    wrong = "made-up-0123456789"
    [result] = run(keys={"OPENAI_API_KEY": wrong})
    assert workers[0].result() and [each.headers["authorization"] for each in provider.asked] == [
        f"Bearer {wrong}"
    ]
    assert result.status == "failed" and "invalid key" in result.error and wrong not in result.error


def test_when_the_worker_dies_the_step_repeats_only_the_calls_in_flight(provider, run, workers, monkeypatch):
    go_on = hold_after_one(provider)

    def kill():
        wait_until(lambda: len(provider.asked) == 3, "two calls in flight")
        workers[0]._process.kill()
        workers[0].result()
        go_on.set()

    before_dagster(monkeypatch, kill)
    assert (run()[0].status, len(provider.asked)) == ("complete", 8 + 2)


def test_ctrl_c_stops_the_worker_before_the_command_has_heeded_it(provider, run, workers, monkeypatch):
    go_on, after = hold_after_one(provider), []

    def interrupt():
        wait_until(lambda: len(provider.asked) == 3, "two calls in flight")
        workers[0]._process.send_signal(signal.SIGINT)
        time.sleep(SECONDS_TO_HEAR)
        go_on.set()
        after.append((workers[0].result(), len(provider.asked)))

    before_dagster(monkeypatch, interrupt)
    assert (run()[0].status, after, len(provider.asked)) == ("complete", [(None, 3)], 8)


def test_the_worker_of_a_killed_command_makes_no_further_call(workspace, suite, provider):
    go_on = hold_after_one(provider)
    program = (
        "from vulnbench_dagster.engine import head_start; head_start.LEAST_FILES = 8; "
        "from vulnbench_dagster.cli.main import main; main()"
    )
    flags = [
        "--source",
        suite.target.source,
        "--ground-truth",
        suite.target.ground_truth,
        "--concurrency",
        "2",
    ]
    command = [sys.executable, "-c", program, "run", "--condition", "B3", "--model", MODEL, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        wait_until(lambda: len(provider.asked) == 3, "two calls in flight")
        process.kill()
        process.communicate(timeout=60)  # the worker holds the pipe too, until it has ended
    go_on.set()
    assert len(provider.asked) == 3


def test_an_interrupt_stops_the_calls_and_keeps_those_in_flight(provider, run, workers, monkeypatch):
    go_on = hold_after_one(provider)

    def interrupted(*_):
        wait_until(lambda: len(provider.asked) == 3, "two calls in flight")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(launcher, "run_cells", interrupted)
        run()
    time.sleep(SECONDS_TO_HEAR)
    go_on.set()
    assert workers[0].result() is None
    assert len(provider.asked) == 3
    assert sql("SELECT count(*) FROM evaluations") == [(0,)]
    assert (run()[0].status, len(provider.asked)) == ("complete", 8)


def test_a_pool_that_turns_out_to_be_taken_stops_the_calls_until_it_is_free(
    workspace, provider, run, monkeypatch
):
    go_on, stop, while_waiting = hold_after_one(provider), head_start.HeadStart.stop, []
    before_dagster(
        monkeypatch, lambda: wait_until(lambda: len(provider.asked) == 3, "two in flight") and None
    )
    monkeypatch.setattr(
        head_start.HeadStart, "stop", lambda self: stop(self) or time.sleep(SECONDS_TO_HEAR) or go_on.set()
    )
    with open_instance(workspace) as instance:
        ensure_pool(instance, "api_openai")
        storage = instance.event_log_storage
        assert storage.claim_concurrency_slot("api_openai", "other", "step").is_claimed

        def say(self, message):
            if message.startswith("Waiting for a slot"):
                while_waiting.append(len(provider.asked))
                storage.free_concurrency_slots_for_run("other")

        monkeypatch.setattr(Progress, "say", say)
        assert (run()[0].status, while_waiting, len(provider.asked)) == ("complete", [3], 8)
