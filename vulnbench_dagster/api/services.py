"""`ui`, `serve` and `worker`: programs that run until they are stopped."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from vulnbench_dagster.api.base import Handle
from vulnbench_dagster.core.workspace import BUNDLED
from vulnbench_dagster.plumbing.programs import search_path
from vulnbench_dagster.plumbing.secrets import allowed_environment

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Service:
    """Ready to start."""

    arguments: list[str]
    environment: dict[str, str] = field(repr=False)
    folder: Path
    url: str | None = None

    def start(self) -> subprocess.Popen[bytes]:
        """Beside the caller, who stops it with `terminate()`."""
        return subprocess.Popen([sys.executable, *self.arguments], env=self.environment, cwd=self.folder)

    def take_over(self) -> NoReturn:
        """In place of the caller's process."""
        os.chdir(self.folder)
        os.execve(sys.executable, [sys.executable, *self.arguments], self.environment)


def ui(self: Handle, *, port: int = 3000, report_port: int = 0) -> Service:
    """The Dagster UI, its daemon and the report, on loopback."""
    from vulnbench_dagster.launcher import prepare_ui

    location = ["--workspace", str(BUNDLED / "workspace.yaml"), "--host", LOOPBACK, "--port", str(port)]
    # Dagster advises its own `dg dev` there, which users of this command do not need.
    program = ["-W", "ignore:Function `dev_command`", "-m", "vulnbench_dagster.api.ui_process"]
    arguments = [*program, str(report_port), "dev", *location]
    return Service(
        arguments,
        _environment(self, prepare_ui(self.folders)),
        self.folders.root,
        f"http://{LOOPBACK}:{port}",
    )


def serve(self: Handle, *, port: int = 8077) -> Service:
    """The demo app, on loopback, for a dynamic scan. It is vulnerable on purpose."""
    # An attack that works reads the app's environment, and a scanner may quote it in an alert.
    arguments = [str(BUNDLED / "demo/source/app.py"), f"--port={port}"]
    return Service(
        arguments, allowed_environment(), Path.cwd(), f"http://{LOOPBACK}:{port}" if port else None
    )


def worker(self: Handle, *, runs: int = 1) -> Service:
    """Carries out the runs that the daemon of a deployment on several machines launches."""
    from vulnbench_dagster.resources import worker as module
    from vulnbench_dagster.resources.instance import dagster_home

    module.celery_app(self.folders)  # refuses a workspace that needs no worker
    return Service(
        ["-m", module.__name__, str(runs)], _environment(self, dagster_home(self.folders)), self.folders.root
    )


def _environment(handle: Handle, home: Path) -> dict[str, str]:
    places = {"DAGSTER_HOME": str(home), "VULNBENCH_WORKSPACE": str(handle.folders.root)}
    # On a busy machine, a run's process can take longer to start than the minute that Dagster allows.
    patience = {"DAGSTER_GRPC_TIMEOUT_SECONDS": "300"}
    return {**patience, **handle.keys, **places, "PATH": search_path()}
