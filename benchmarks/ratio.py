"""A goal, as a ratio of two things measured in one run."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Ratio:
    name: str
    value: float
    goal: float
    at_least: bool = False
    """Otherwise the goal is an upper limit."""
    detail: str = ""

    @property
    def holds(self) -> bool:
        return self.value >= self.goal if self.at_least else self.value <= self.goal


def seconds(*arguments: str | Path, env: Mapping[str, str] | None = None) -> float:
    """The wall time of a whole Python process, which must succeed."""
    return usage(*arguments, env=env).seconds


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def quickest(measure: Callable[[], float], tries: int = 5) -> float:
    """For what takes so little time that other processes would decide the figure."""
    return min(measure() for _ in range(tries))


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_gb: float


def usage(*arguments: str | Path, env: Mapping[str, str] | None = None, python: Path | None = None) -> Usage:
    """What a whole Python process takes. It must succeed."""
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            [python or sys.executable, *arguments],
            env={**os.environ, **(env or {})},
            stdout=output,
            stderr=output,
        )
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{arguments} failed:\n{output.read()}")
    peak_bytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - started, used.ru_utime + used.ru_stime, peak_bytes / 1e9)
