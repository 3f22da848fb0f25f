"""Every test has an empty workspace of its own, and no way to reach a real provider."""

import os
import signal
import socket
import subprocess

import pytest
from hypothesis import settings

from tests.support.needs import shared_data
from tests.support.provider import CLOUDS, PREFIXES, FakeProvider, cut_off_providers
from tests.support.suites import make_suite
from tests.support.zap import running_zap
from vulnbench_dagster.core.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_configure(config):
    """In a background job, SIGINT is ignored. Dagster would inherit that, and ignore SIGTERM too."""
    if not hasattr(config, "workerinput"):
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def dead_url():
    """A loopback port that we hold and do not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def workspace(tmp_path_factory, monkeypatch, dead_url):
    root = tmp_path_factory.mktemp("workspace")
    for name in ("DAGSTER_HOME", "ETH_RPC_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SEMGREP_URL", dead_url)
    cut_off_providers(monkeypatch, dead_url, root)
    monkeypatch.setenv("VULNBENCH_WORKSPACE", str(root))
    monkeypatch.setattr(
        "vulnbench_dagster.api.catalogue.user_cache_path", lambda name: root.with_suffix(".cache")
    )
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    return Workspace(root)


@pytest.fixture
def provider(workspace, monkeypatch):
    """Serves the models `one` and `two` under every prefix. Retries do not wait."""
    workspace.resources.mkdir(exist_ok=True)
    tables = (f'["{prefix}"]\nbackoff = 0.001\n' for prefix in PREFIXES + CLOUDS)
    (workspace.resources / "providers.toml").write_text("".join(tables))
    with FakeProvider() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def suite(tmp_path):
    return make_suite(tmp_path / "suite")


@pytest.fixture
def zap(monkeypatch):
    monkeypatch.setattr("vulnbench_dagster.scanners.dast.zap.POLL_SECONDS", 0.01)
    with running_zap(shared_data("zap/openapi.yaml")) as stand_in:
        yield stand_in
    assert stand_in.violations == []


@pytest.fixture
def no_contact(monkeypatch):
    """Any name lookup, connection or program fails the test before it happens."""

    def forbidden(*arguments, **_):
        pytest.fail(f"attempted contact: {arguments}")

    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        monkeypatch.setattr(socket, name, forbidden)
    monkeypatch.setattr(socket.socket, "connect", forbidden)
    monkeypatch.setattr(subprocess.Popen, "__init__", forbidden)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("VULNBENCH_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may skip here: {report.longrepr}"
    return report
