"""Each fault ends with the scorecards of an undisturbed run, and with nothing lost or doubled."""

import os
import random
import signal
import threading
from collections import Counter
from contextlib import ExitStack

import duckdb
import pytest

from tests.support.commands import sql, vulnbench, wait_until
from tests.support.forks import Fuse, exit_code, forked, output_pipe
from tests.support.provider import PREFIXES, Drop, Status, found
from tests.support.suites import counts, cwe_of, make_suite, number_in, run_cell
from vulnbench_dagster.resources.instance import open_instance
from vulnbench_dagster.store.publisher import publish

SIZE, IN_FLIGHT = 24, 4
UNDISTURBED = ("complete", 4, 4, 8, 8, SIZE * 100, SIZE * 10)


def every_third(asked):
    number = number_in(asked.prompt)
    return {"findings": [found(cwe_of(number))] if number % 3 == 0 else []}


@pytest.fixture
def suite(tmp_path, provider):
    provider.script = every_third
    return make_suite(tmp_path / "suite", SIZE)


def command(suite, *models):
    specs = [f"local:{name}" for name in models]
    return ["run", "--condition", "B3", "--model", *specs, *suite.flags, "--concurrency", IN_FLIGHT]


def assert_landed_once(workspace, *models):
    figures = "status, tp, fp, fn, tn, input_tokens, output_tokens"
    assert sql(f"SELECT model, {figures} FROM scorecards WHERE status = 'complete' ORDER BY model") == [
        (f"local:{name}", *UNDISTURBED) for name in sorted(models)
    ]
    assert sql("SELECT DISTINCT status FROM leaderboard") == [("complete",)]
    calls = "SELECT count(*), count(DISTINCT key) FROM model_calls WHERE status = 'ok'"
    assert sql(calls) == [(SIZE * len(models),) * 2]
    for relation, rows in (("findings", 8), ("units", SIZE)):
        assert sql(f"SELECT count(*) FROM {relation} JOIN leaderboard USING (evaluation_id)") == [
            (rows * len(models),)
        ]
    with open_instance(workspace) as instance:
        assert not instance.event_log_storage.get_concurrency_info("local").pending_steps


def stall_after(provider, calls):
    """Later calls hang until the event that is returned is set."""
    resumed, seen = threading.Event(), iter(range(10_000))

    def script(asked):
        if next(seen) >= calls:
            resumed.wait(60)
        return every_third(asked)

    provider.script = script
    return resumed


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_stopped_halfway_only_the_calls_in_flight_are_repeated(workspace, suite, provider, sent, code):
    resumed = stall_after(provider, SIZE // 2)
    with forked(*command(suite, "one")) as process:
        wait_until(lambda: len(provider.asked) == SIZE // 2 + IN_FLIGHT, "half of the calls")
        os.kill(process.pid, sent)
        assert exit_code(process) == code
    resumed.set()
    assert sql("SELECT * FROM scorecards") == []
    vulnbench(*command(suite, "one"))
    assert len(provider.asked) == SIZE + IN_FLIGHT
    assert_landed_once(workspace, "one")
    with open_instance(workspace) as instance:
        assert all(run.is_finished for run in instance.get_runs())


def test_killed_at_twenty_random_moments(workspace, suite, provider):
    chance, models = random.Random(8), ["one", "two", *(f"m{number}" for number in range(20))]
    provider.models = {name: name for name in models}
    vulnbench(*command(suite, "one"))
    anywhere = Fuse(workspace.root)
    with forked(*command(suite, "two"), fuse=anywhere) as process:
        assert exit_code(process) == 0
    places = [(workspace.root, anywhere.burnt.value * 9 // 10)] * 10
    places += [("/drafts/", 8), ("/journal/", SIZE)] * 2 + [("/generations/", 8)] * 6
    chance.shuffle(places)
    for name, (place, uses) in zip(models[2:], places, strict=True):
        # The delay lets the kill fall inside DuckDB's or SQLite's own writing.
        fuse = Fuse(place, chance.randint(1, uses), chance.choice([0, chance.random() / 50]))
        with forked(*command(suite, name), fuse=fuse) as process:
            assert exit_code(process) == -signal.SIGKILL
        with duckdb.connect(workspace.database, read_only=True) as shell:
            assert shell.sql("FROM leaderboard WHERE status <> 'complete'").fetchall() == []
    vulnbench(*command(suite, *models))
    assert_landed_once(workspace, *models)
    assert max(Counter(asked.model for asked in provider.asked).values()) <= SIZE + IN_FLIGHT


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_server_that_fails_three_calls_in_ten(workspace, suite, provider, prefix):
    (workspace.resources / "providers.toml").write_text(f'["{prefix}"]\nbackoff = 0.001\ntimeout = 2\n')
    tries, faults = Counter(), []

    def script(asked):
        tries[number := number_in(asked.prompt)] += 1
        chance = random.Random(f"{number} {tries[number]}")
        if chance.random() >= 0.3:
            return every_third(asked)
        faults.append(chance.choice([Status(429), Status(500), Status(529), Drop(), Drop(after=5)]))
        return faults[-1]

    provider.script = script
    result = run_cell(workspace, suite.target, "B3", f"{prefix}:one", concurrency=8)
    usage = (result.evaluation.input_tokens, result.evaluation.output_tokens)
    assert (result.scorecard.status, *counts(result), *usage) == UNDISTURBED
    assert len(set(map(repr, faults))) == 5


@pytest.mark.parametrize("largest_file", [3_000, 130_000, 300_000, 1_000_000])
def test_a_full_disk(workspace, suite, provider, largest_file):
    """A limit on the size of files cuts writes short as a full disk does, and needs no privilege."""
    vulnbench(*command(suite, "one"))
    with (
        output_pipe() as (log, written),
        forked(*command(suite, "two"), largest_file=largest_file, log=log) as process,
    ):
        assert exit_code(process) == 1
        assert "Traceback" not in written()
    vulnbench(*command(suite, "two"))
    assert_landed_once(workspace, "one", "two")


def test_eight_runs_at_once_with_a_shell_open(workspace, suite, provider):
    models = [f"m{number}" for number in range(6)]
    provider.models, provider.latency = {name: name for name in models}, 0.01
    publish(workspace)
    with ExitStack() as stack:
        shell = stack.enter_context(duckdb.connect(workspace.database, read_only=True))
        processes = [stack.enter_context(forked(*command(suite, name))) for name in [*models, "m0", "m1"]]
        assert [exit_code(process) for process in processes] == [0] * 8
        assert shell.sql("SELECT count(*) FROM scorecards").fetchall() == [(0,)]
    assert_landed_once(workspace, *models)
    # The provider's pool has one slot, so no run's calls came between those of another.
    names = [asked.model for asked in provider.asked]
    assert [len(set(names[start : start + SIZE])) for start in range(0, len(names), SIZE)] == [1] * 6
