"""Importing all of RealVuln's published results, and their report, against the release. CPU seconds.

The results are cloned at the catalog's commit, unless VULNBENCH_REALVULN names a checkout.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.ratio import Ratio, usage
from benchmarks.released import RELEASE, released
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.checkout import checkout

# What stops the release's import: the runs' facts, and reports that find nothing in any labelled file.
REFUSED = ("*/*/*.metrics.json", "*/sonarqube/results.json")


def _cpu_seconds(command: Sequence[str | Path], env: Mapping[str, str]) -> float:
    # Exit code 1 says that some published run is incomplete.
    run = "import sys; from vulnbench_dagster.cli.main import run; sys.exit(run(sys.argv[1:]) not in (0, 1))"
    return usage("-c", run, *command, env=env).cpu_seconds


def _ratio(name: str, before: float, now: float) -> Ratio:
    return Ratio(f"{name}, over {RELEASE}", now / before, 0.25, detail=f"{now:.1f} s and {before:.1f} s")


def measure() -> Iterator[Ratio]:
    with TemporaryDirectory() as scratch, released() as release:
        folder = Path(scratch)
        root = Path(os.environ.get("VULNBENCH_REALVULN") or folder / "realvuln")
        if not root.exists():
            pin = catalog().label_repositories["realvuln"]
            checkout(pin.repository, pin.commit, root)
        readable = Path(shutil.copytree(root / "scan-results", folder / "readable"))
        for path in [path for pattern in REFUSED for path in readable.glob(pattern)]:
            path.unlink()
        old, new = ({**env, "VULNBENCH_WORKSPACE": mkdtemp(dir=folder)} for env in (release, {}))
        yield _ratio(
            "Importing RealVuln's results",
            _cpu_seconds(("score", readable, "--ground-truth", root / "ground-truth"), old),
            _cpu_seconds(("baselines", "add", "realvuln", "--checkout", root), new),
        )
        report = ("report", "-o", folder / "report.html")
        yield _ratio("The report of RealVuln's results", _cpu_seconds(report, old), _cpu_seconds(report, new))
