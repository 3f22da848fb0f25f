"""Real PostgreSQL and Redis, each started for the tests on a loopback port."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from signal import SIGINT

import pytest

from tests.support.commands import free_port, wait_until
from tests.support.needs import ROOT, program

PASSWORD = "password-of-the-test-servers"


@contextmanager
def serving(arguments, probe, **options):
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, **options) as server:

        def answers():
            assert server.poll() is None, f"{arguments[0]} ended with code {server.returncode}"
            return subprocess.run(probe, capture_output=True).returncode == 0

        try:
            wait_until(answers, arguments[0], pause=0.2)
            yield
        finally:
            server.send_signal(SIGINT)


@pytest.fixture
def postgres(monkeypatch):
    """Its port. It has the user and the database `vulnbench`."""
    monkeypatch.setenv("VULNBENCH_POSTGRES_PASSWORD", PASSWORD)
    port = str(free_port())
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="vulnbench-postgres-") as folder:
        shutil.chown(folder, user or os.geteuid())
        Path(folder, "password").write_text(PASSWORD)
        login = ["--username=vulnbench", "--pwfile=password", "--auth=scram-sha-256"]
        initdb = [program("initdb"), "--no-sync", "--encoding=UTF8", "--locale=C", *login, "data"]
        subprocess.run(initdb, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        address = ["-h", "127.0.0.1", "-p", port]
        server = [program("postgres"), "-D", "data", "-F", "-k", "", *address]
        with serving(server, [program("pg_isready"), *address], cwd=folder, user=user):
            createdb = [program("createdb"), *address, "--username=vulnbench", "vulnbench"]
            subprocess.run(createdb, env=os.environ | {"PGPASSWORD": PASSWORD}, check=True)
            yield int(port)


@pytest.fixture
def use_instance(workspace, postgres, monkeypatch):
    """Gives the workspace the dagster.yaml of a folder in resources/, on the test's PostgreSQL."""

    def use(folder):
        shipped = (ROOT / "resources" / folder / "dagster.yaml").read_text()
        local = shipped.replace("port: 5432", f"port: {postgres}").replace(
            "base_dir: /workspace/", "base_dir: "
        )
        workspace.resources.mkdir(exist_ok=True)
        (workspace.resources / "dagster.yaml").write_text(local)
        monkeypatch.setenv("VULNBENCH_POSTGRES_HOST", "127.0.0.1")

    return use


@pytest.fixture
def redis(tmp_path):
    """Its URL."""
    port = str(free_port())
    settings = ["--bind", "127.0.0.1", "--port", port, "--requirepass", PASSWORD, "--save", ""]
    with serving(
        [program("redis-server"), *settings], [program("redis-cli"), "-p", port, "ping"], cwd=tmp_path
    ):
        yield f"redis://:{PASSWORD}@127.0.0.1:{port}/0"
