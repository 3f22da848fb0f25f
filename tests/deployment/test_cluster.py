"""`vulnbench ui`, PostgreSQL, Redis and two Celery workers, against one machine."""

import os
import shutil
import signal
import threading
from contextlib import ExitStack

import pytest

from tests.support.commands import PATIENCE, free_port, sql, started, vulnbench, wait_until
from tests.support.needs import ROOT
from tests.support.provider import found
from tests.support.suites import cwe_of, number_in
from vulnbench_dagster.resources.instance import open_instance
from vulnbench_dagster.resources.pools import ensure_pool

SCORECARDS = """
    SELECT model, condition, variant, status, tp, fp, fn, tn, score, n_calls, input_tokens, source_hash
    FROM scorecards ORDER BY ALL
"""
FLAGGED = {"one": (1, 3, 5, 7), "two": (1, 2, 3), "three": (1, 4, 6, 7, 8)}


def review(asked):
    number = number_in(asked.prompt)
    return {"findings": [found(cwe_of(number), 2)] if number in FLAGGED[asked.model] else []}


def declare(workspace, suite, tmp_path):
    files = {
        "partitions/targets.toml": f'[suite]\nsource = "{suite.source}"\nground_truth = "{suite.labels}"\n',
        "partitions/conditions.toml": 'enabled = ["B1", "B3"]\n'
        f'knobs = {{ scan_in = "{suite.semgrep_report(tmp_path / "semgrep.json")}" }}\n',
        "partitions/models.toml": '["local:one"]\n["local:two"]\n',
        "resources/providers.toml": "[local]\nconcurrency = 1\n",
        "resources/automation.toml": "sensor_seconds = 5\nretry_seconds = 0\n",
    }
    for name, text in files.items():
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(text)


class Cluster:
    def __init__(self, workspace, stack, log):
        self.instance = stack.enter_context(open_instance(workspace))
        workers = [stack.enter_context(started("worker", log=log)) for _ in range(2)]
        self.workers = {worker.pid: worker for worker in workers}
        stack.enter_context(started("ui", "--port", free_port(), log=log))

    def runs(self, model):
        """Oldest first."""
        runs = self.instance.get_runs(ascending=True)
        return [run for run in runs if run.tags.get("dagster/partition/model") == f"local:{model}"]

    def worker_of(self, run):
        """While the run is under way."""
        task = self.instance.run_launcher.celery.AsyncResult(run.tags["dagster-celery/task_id"])
        return int(task.info["hostname"].partition("@")[0])

    def wait_for(self, *models):
        wait_until(
            lambda: all(any(run.is_success for run in self.runs(each)) for each in models), models, pause=1
        )


@pytest.fixture
def servers(use_instance, redis, monkeypatch):
    use_instance("cluster")
    monkeypatch.setenv("VULNBENCH_REDIS_URL", redis)


@pytest.fixture
def start_cluster(workspace, servers):
    log = workspace.root / "cluster.log"
    with ExitStack() as stack:
        yield lambda: Cluster(workspace, stack, stack.enter_context(log.open("w")))
    print(log.read_text())


def test_two_workers_give_the_scorecards_of_one_machine_also_when_one_is_killed(
    workspace, suite, provider, start_cluster, tmp_path, monkeypatch
):
    provider.models = {name: f"digest-{name}" for name in FLAGGED}
    provider.script = review
    with monkeypatch.context() as local:
        local.setenv("VULNBENCH_WORKSPACE", str(tmp_path / "local"))
        declare(tmp_path / "local", suite, tmp_path)
        vulnbench("models", "add", "local:three")
        vulnbench("backfill")
        expected = sql(SCORECARDS)
    assert [row[3:8] for row in expected] == [
        ("complete", 4, 0, 0, 4),
        ("complete", 2, 3, 2, 1),
        ("complete", 2, 1, 2, 3),
        ("complete", 4, 4, 0, 0),
    ]

    # Each model's fifth call waits, which holds its run at the halfway point.
    provider.asked.clear()
    halfway, go_on = ({name: threading.Event() for name in FLAGGED} for _ in range(2))

    def pausing(asked):
        if sum(each.model == asked.model for each in provider.asked) == 5:
            halfway[asked.model].set()
            go_on[asked.model].wait(PATIENCE)
        return review(asked)

    provider.script = pausing
    declare(workspace.root, suite, tmp_path)
    cluster = start_cluster()
    assert halfway["one"].wait(PATIENCE) and halfway["two"].wait(PATIENCE)
    assert {cluster.worker_of(cluster.runs(model)[0]) for model in ("one", "two")} == set(cluster.workers)
    go_on["one"].set()
    go_on["two"].set()
    cluster.wait_for("one", "two")
    assert sql(SCORECARDS) == [row for row in expected if row[0] != "local:three"]

    vulnbench("models", "add", "local:three")
    assert halfway["three"].wait(PATIENCE)
    # The whole worker, as when its machine is lost: nothing is left to report the death.
    os.killpg(cluster.worker_of(cluster.runs("three")[0]), signal.SIGKILL)
    go_on["three"].set()
    cluster.wait_for("three")
    assert sql(SCORECARDS) == expected
    assert [run.status.name for run in cluster.runs("three")] == ["FAILURE", "SUCCESS"]
    assert len(provider.asked) == 3 * suite.size + 1, "only the call in flight is made twice"

    password = os.environ["VULNBENCH_POSTGRES_PASSWORD"].encode()
    assert [
        path for path in workspace.root.rglob("*") if path.is_file() and password in path.read_bytes()
    ] == []


def test_a_pool_on_postgresql_follows_the_default_until_it_has_its_own_limit(workspace, servers):
    settings = workspace.resources / "dagster.yaml"
    shipped = settings.read_text()

    def slots(default, own=None):
        settings.write_text(shipped.replace("default_limit: 2", f"default_limit: {default}"))
        with open_instance(workspace) as instance:
            if own:
                instance.event_log_storage.set_concurrency_slots("local", own)
            ensure_pool(instance, "local")
            return instance.event_log_storage.get_concurrency_info("local").slot_count

    assert [slots(2), slots(2), slots(3), slots(3, own=5), slots(1)] == [2, 2, 3, 5, 5]


def test_one_machine_needs_no_worker():
    assert "needs no worker" in vulnbench("worker", expect=2).err


def test_an_instance_that_lacks_its_settings_names_them(workspace, monkeypatch):
    workspace.resources.mkdir()
    shutil.copy(ROOT / "resources/cluster/dagster.yaml", workspace.resources)
    monkeypatch.delenv("VULNBENCH_POSTGRES_HOST", raising=False)
    assert "VULNBENCH_POSTGRES_HOST" in vulnbench("worker", expect=2).err


def test_a_database_that_refuses_us_is_a_message_without_the_password(use_instance, monkeypatch):
    use_instance("cluster")
    monkeypatch.setenv("VULNBENCH_POSTGRES_PASSWORD", "a-mistyped-one")
    monkeypatch.setattr("dagster_postgres.utils.calculate_delay", lambda **_: 0)
    message = vulnbench("worker", expect=1).err
    assert "authentication failed" in message
    assert "a-mistyped-one" not in message
