"""Runs outside programs: no shell, a time limit, and only the variables that any program needs."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.plumbing.secrets import allowed_environment, redact


def search_path() -> str:
    """PATH, led by our own environment, which holds the programs that we depend on."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])


def find_program(name: str) -> str | None:
    return shutil.which(name, path=search_path())


def run_program(
    arguments: Sequence[str | Path],
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str | None] | None = None,
    name: str | None = None,
    stop: threading.Event | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run to the end, whatever the exit code. A program that is missing or too slow fails the cell.

    None in `env` withholds a variable. Setting `stop` ends the program as the time limit does.
    """
    name = name or Path(arguments[0]).name
    variables = {**allowed_environment(), "PATH": search_path(), **(env or {})}
    try:
        process = subprocess.Popen(
            arguments,
            cwd=cwd,
            env={variable: value for variable, value in variables.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise CellFailed(f"Cannot start {name}: {error.strerror}.") from None
    with process:
        try:
            output, errors = _communicate(process, timeout, stop)
        except subprocess.TimeoutExpired:
            raise CellFailed(f"{name} did not finish within {timeout:g} s.") from None
        finally:
            # The whole group, so that no child outlives a time-out or Ctrl-C.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def _communicate(
    process: subprocess.Popen[str], timeout: float, stop: threading.Event | None
) -> tuple[str, str]:
    deadline = time.monotonic() + timeout
    while stop and not stop.is_set() and time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=0.1)
    return process.communicate(timeout=0 if stop else timeout)


def last_words(process: subprocess.CompletedProcess[str]) -> str:
    """The end of what a failed program printed."""
    return redact(process.stderr.strip() or process.stdout.strip())[-600:]
