"""B3 on a blinded suite through each provider's client, as a whole process; again; and in Inspect."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.ratio import Ratio, seconds, usage
from benchmarks.servlets import write_servlets
from tests.support.provider import FakeProvider, found

FILES = 2740
LATENCY = 0.2
CONCURRENCY = 64
# Names that the price list knows, since pricing each call is part of the work.
MODELS = {"api:anthropic": "claude-haiku-4-5", "api:openai": "gpt-4o-mini", "local": "one"}
INSPECT = "0.3.298"
_INSPECT_HOME = Path(__file__).parents[1] / ".tools" / f"inspect-{INSPECT}"


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch, FakeProvider() as server:
        server.latency, server.script = LATENCY, lambda asked: {"findings": [found(89, 20)]}
        server.models = dict.fromkeys(MODELS.values(), "digest")
        suite, times = write_servlets(Path(scratch), FILES), {}
        for prefix, model in MODELS.items():
            env = server.environment | {"VULNBENCH_WORKSPACE": tempfile.mkdtemp(dir=scratch)}
            command = ["-m", "vulnbench_dagster", "run", "--condition", "B3", "--model", f"{prefix}:{model}"]
            command += [*suite, "--concurrency", str(CONCURRENCY)]

            times[prefix], detail = _timed(server, FILES, command, env)
            name = f"B3 through {prefix}, times faster than one call at a time"
            yield Ratio(name, FILES * LATENCY / times[prefix], 42, at_least=True, detail=detail)

            again, detail = _timed(server, 0, command, env)
            importing = seconds("-c", "import dagster")
            name = f"B3 through {prefix} again, against importing dagster"
            yield Ratio(name, again / importing, 3, detail=f"{detail}; the import takes {importing:.1f} s")

        command = [
            Path(__file__).with_name("inspect_task.py"),
            *suite[1::2],
            f"openai/{MODELS['api:openai']}",
        ]
        command += [str(CONCURRENCY), Path(scratch, "logs")]
        env = server.environment | {"PYTHONSAFEPATH": "1", "XDG_DATA_HOME": scratch}
        theirs, detail = _timed(server, FILES, command, env, _inspect_python())
        name = f"B3 through api:openai, times faster than Inspect {INSPECT}"
        yield Ratio(name, theirs / times["api:openai"], 6, at_least=True, detail=f"Inspect: {detail}")


def _inspect_python() -> Path:
    """Its environment is installed once, and kept."""
    python, uv = _INSPECT_HOME / "bin/python", [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, _INSPECT_HOME], check=True)
    install = ["pip", "install", "--compile-bytecode", "--python", python]
    subprocess.run([*uv, *install, f"inspect-ai=={INSPECT}", "openai"], check=True)
    return python


def _timed(
    server: FakeProvider,
    calls: int,
    command: list[str | Path],
    env: dict[str, str],
    python: Path | None = None,
) -> tuple[float, str]:
    server.asked.clear()
    used = usage(*command, env=env, python=python)
    if len(server.asked) != calls:
        raise RuntimeError(f"{len(server.asked)} calls were made, and {calls} were due.")
    return used.seconds, f"{calls} calls in {used.seconds:.1f} s, with {used.cpu_seconds:.1f} s of CPU"
