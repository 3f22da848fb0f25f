"""Runs `vulnbench` in the test's own process, which is quick, or in another, which can be killed."""

import contextlib
import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass

from vulnbench_dagster.cli.main import run
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.query import query

PATIENCE = 240


@dataclass
class Ended:
    code: int
    out: str
    err: str


def vulnbench(*arguments, expect=0):
    """`expect=None` accepts any exit code."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = run([json.dumps(each) if isinstance(each, dict) else str(each) for each in arguments])
    assert expect in (None, code), f"exit code {code}\n{out.getvalue()}\n{err.getvalue()}"
    return Ended(code, out.getvalue(), err.getvalue())


def sql(statement, *parameters):
    """Rows of the current workspace's database, as tuples."""
    return query(Workspace.current(), statement, parameters).rows


@contextlib.contextmanager
def started(*arguments, module="vulnbench_dagster", python=sys.executable, log=subprocess.PIPE, **options):
    """A process in a group of its own, which is ended on leaving."""
    words = [json.dumps(each) if isinstance(each, dict) else str(each) for each in arguments]
    with subprocess.Popen(
        [python, "-m", module, *words],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        **options,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(30)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition, what, patience=PATIENCE, pause=0.05):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
