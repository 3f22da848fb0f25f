"""B3 with `mock` on a blinded suite, and on one ten times its size, as whole processes."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.ratio import Ratio, Usage, usage
from benchmarks.servlets import write_servlets

FILES = 2740


def measure() -> Iterator[Ratio]:
    small, large = _run(FILES), _run(10 * FILES)
    detail = f"{10 * FILES} files in {large.seconds:.1f} s, {FILES} in {small.seconds:.1f} s"
    yield Ratio("Ten times the corpus, times the time", large.seconds / small.seconds, 11, detail=detail)
    yield Ratio("Ten times the corpus, GB at the peak", large.peak_gb, 1.5, detail="resident memory")


def _run(files: int) -> Usage:
    with tempfile.TemporaryDirectory() as scratch:
        suite = write_servlets(Path(scratch, "suite"), files)
        command = ["-m", "vulnbench_dagster", "run", "--condition", "B3", "--model", "mock"]
        return usage(*command, *suite, "--plain", env={"VULNBENCH_WORKSPACE": scratch})
