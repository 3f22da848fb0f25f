"""B3 on a blinded suite through each provider's client, as a whole process; then the same command again."""

import resource
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.ratio import Ratio, seconds
from benchmarks.servlets import write_servlets
from tests.support.provider import FakeProvider, found

FILES = 2740
LATENCY = 0.2
CONCURRENCY = 64
# Names that the price list knows, since pricing each call is part of the work.
MODELS = {"api:anthropic": "claude-haiku-4-5", "api:openai": "gpt-4o-mini", "local": "one"}


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch, FakeProvider() as server:
        server.latency, server.script = LATENCY, lambda asked: {"findings": [found(89, 20)]}
        server.models = dict.fromkeys(MODELS.values(), "digest")
        suite = write_servlets(Path(scratch), FILES)
        for number, (prefix, model) in enumerate(MODELS.items()):
            workspace = Path(scratch, f"workspace-{number}")
            env = server.environment | {"VULNBENCH_WORKSPACE": str(workspace)}
            command = ["-m", "vulnbench_dagster", "run", "--condition", "B3", "--model", f"{prefix}:{model}"]
            command += [*suite, "--concurrency", str(CONCURRENCY)]

            first, detail = _timed(server, FILES, command, env)
            name = f"B3 through {prefix}, times faster than one call at a time"
            yield Ratio(name, FILES * LATENCY / first, 25, at_least=True, detail=detail)

            again, detail = _timed(server, 0, command, env)
            importing = seconds("-c", "import dagster")
            name = f"B3 through {prefix} again, against importing dagster"
            yield Ratio(name, again / importing, 3, detail=f"{detail}; the import takes {importing:.1f} s")


def _timed(
    server: FakeProvider, calls: int, command: list[str | Path], env: dict[str, str]
) -> tuple[float, str]:
    server.asked.clear()
    before = _cpu_of_children()
    taken = seconds(*command, env=env)
    if len(server.asked) != calls:
        raise RuntimeError(f"{len(server.asked)} calls were made, and {calls} were due.")
    return taken, f"{calls} calls in {taken:.1f} s, with {_cpu_of_children() - before:.1f} s of CPU"


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
