"""A large cell's calls leave while Dagster starts."""

import threading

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


@pytest.fixture
def run(workspace, suite, provider, monkeypatch):
    monkeypatch.setattr(head_start, "LEAST_FILES", 8)
    monkeypatch.setattr(head_start, "PROBE_SECONDS", 60)
    given = {"source": suite.target.source, "ground_truth": suite.target.ground_truth, "name": "suite"}
    return lambda: vb.Workspace(workspace.root).run(
        ["B3"], models=[MODEL], concurrency=2, blind=True, **given
    )


@pytest.fixture
def calls_at_launch(provider, monkeypatch):
    counts, run_cells = [], launcher.run_cells
    monkeypatch.setattr(
        launcher, "run_cells", lambda *given: counts.append(len(provider.asked)) or run_cells(*given)
    )
    return counts


def test_the_first_call_leaves_before_dagster_starts_and_the_run_shows_the_cell(
    workspace, provider, run, calls_at_launch, monkeypatch
):
    checked, hints_left = [], targets.hints_left
    monkeypatch.setattr(targets, "hints_left", lambda *given: checked.append(1) or hints_left(*given))
    [result] = run()
    assert calls_at_launch[0] > 0 and checked and (result.status, len(provider.asked)) == ("complete", 8)
    [(run_id,)] = sql("SELECT dagster_run_id FROM evaluations UNION SELECT dagster_run_id FROM model_calls")
    with open_instance(workspace) as instance:
        shown = instance.get_run_by_id(run_id)
    assert shown.is_success and shown.tags["dagster/partition"] == partition_key("suite", MODEL)


def test_beside_another_run_no_call_leaves_before_the_pool_is_asked(workspace, run, calls_at_launch):
    with attending(workspace, "other"):
        assert run()[0].status == "complete"
    assert calls_at_launch == [0]


def test_an_interrupt_stops_the_calls_and_keeps_those_in_flight(provider, run, monkeypatch):
    answer, go_on = provider.script, threading.Event()
    provider.script = lambda asked: (len(provider.asked) == 1 or go_on.wait(60)) and answer(asked)

    def interrupted(*_):
        wait_until(lambda: len(provider.asked) == 3, "two calls in flight")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(launcher, "run_cells", interrupted)
        run()
    go_on.set()
    wait_until(
        lambda: not any("_evaluate" in thread.name for thread in threading.enumerate()), "the thread to end"
    )
    assert len(provider.asked) == 3
    assert sql("SELECT count(*) FROM evaluations") == [(0,)]
    assert (run()[0].status, len(provider.asked)) == ("complete", 8)


def test_a_pool_that_turns_out_to_be_taken_stops_the_calls_until_it_is_free(
    workspace, provider, run, monkeypatch
):
    answer, go_on, stop, while_waiting = provider.script, threading.Event(), head_start.HeadStart.stop, []
    provider.script = lambda asked: (len(provider.asked) == 1 or go_on.wait(300)) and answer(asked)
    monkeypatch.setattr(head_start.HeadStart, "stop", lambda self: stop(self) or go_on.set())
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
