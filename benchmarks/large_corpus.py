"""B3 with `mock` on a blinded suite, and on one ten times its size, as whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.ratio import Ratio
from benchmarks.servlets import write_servlets

FILES = 2740
_BYTES_A_UNIT = 1 if sys.platform == "darwin" else 1024


def measure() -> Iterator[Ratio]:
    (small, _), (large, memory) = _run(FILES), _run(10 * FILES)
    detail = f"{10 * FILES} files in {large:.1f} s, {FILES} in {small:.1f} s"
    yield Ratio("Ten times the corpus, times the time", large / small, 11, detail=detail)
    yield Ratio("Ten times the corpus, GB at the peak", memory / 1e9, 1.5, detail="resident memory")


def _run(files: int) -> tuple[float, int]:
    """Seconds, and the most bytes of memory."""
    with tempfile.TemporaryDirectory() as scratch:
        suite = write_servlets(Path(scratch, "suite"), files)
        command = [sys.executable, "-m", "vulnbench_dagster", "run", "--condition", "B3", "--model", "mock"]
        env, started = os.environ | {"VULNBENCH_WORKSPACE": scratch}, time.perf_counter()
        with subprocess.Popen([*command, *suite, "--plain"], env=env, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"The run on {files} files failed.")
        return time.perf_counter() - started, usage.ru_maxrss * _BYTES_A_UNIT
