"""What one run of B3 leaves in an empty workspace, beside what the release left.

BENCHMARK_JAVA names a checkout of OWASP's BenchmarkJava. Without it the generated suite stands in, whose
files are more alike and so compress better.
"""

import os
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.ratio import Ratio, seconds
from benchmarks.released import released
from benchmarks.servlets import write_servlets
from benchmarks.throughput import FILES
from tests.support.provider import Asked, FakeProvider, found


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch, FakeProvider() as server, released() as release:
        server.script = _wordy
        if checkout := os.environ.get("BENCHMARK_JAVA"):
            cases = Path(checkout, "src/main/java/org/owasp/benchmark/testcode")
            suite = ["--source", cases, "--ground-truth", Path(checkout, "expectedresults-1.2.csv")]
        else:
            suite = write_servlets(Path(scratch), FILES)
        sizes = []
        for code in ({}, release):
            server.asked.clear()
            workspace = Path(tempfile.mkdtemp(dir=scratch))
            command = ["-m", "vulnbench_dagster", "run", "--condition", "B3", "--model", "local:one", *suite]
            env = server.environment | code | {"VULNBENCH_WORKSPACE": str(workspace)}
            seconds(*command, "--concurrency", "8", env=env)
            sizes.append(
                sum(path.lstat().st_blocks * 512 for path in workspace.rglob("*")) / len(server.asked)
            )
        ours, theirs = sizes
        name = f"Disk for a call of B3 on {'BenchmarkJava' if checkout else 'the generated suite'}"
        detail = f"{ours / 1000:.1f} KB and {theirs / 1000:.1f} KB"
        yield Ratio(f"{name}, against the release", ours / theirs, 1 / 4, detail=detail)


def _wordy(asked: Asked) -> dict[str, object]:
    """A reply about as long as a real one, which differs from file to file."""
    words = random.Random(asked.prompt).choices(asked.prompt.split(), k=40)
    return {"findings": [found(89, 20, description=" ".join(words))]}
