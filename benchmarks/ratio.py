"""A goal, as a ratio of two things measured in one run."""

import os
import subprocess
import sys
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
    started = time.perf_counter()
    ended = subprocess.run(
        [sys.executable, *arguments], env={**os.environ, **(env or {})}, capture_output=True, text=True
    )
    if ended.returncode:
        raise RuntimeError(f"{arguments} failed:\n{ended.stdout}{ended.stderr}")
    return time.perf_counter() - started


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def quickest(measure: Callable[[], float], tries: int = 5) -> float:
    """For what takes so little time that other processes would decide the figure."""
    return min(measure() for _ in range(tries))
