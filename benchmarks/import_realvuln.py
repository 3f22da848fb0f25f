"""Importing all of RealVuln's published results, and their report, against the release. CPU seconds.

The results are cloned at the catalog's commit, unless VULNBENCH_REALVULN names a checkout.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.ratio import Ratio, usage
from benchmarks.released import RELEASE, released
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.checkout import checkout

# What stops the release's import: the runs' facts, and reports that find nothing in any labelled file.
REFUSED = ("*/*/*.metrics.json", "*/sonarqube/results.json")


def _cpu_seconds(folder: Path, importing: tuple[str | Path, ...], env: Mapping[str, str]) -> list[float]:
    env = {**env, "VULNBENCH_WORKSPACE": mkdtemp(dir=folder)}
    commands = (importing, ("report", "-o", folder / "report.html"))
    # Exit code 1 says that some published run is incomplete.
    run = "import sys; from vulnbench_dagster.cli.main import run; sys.exit(run(sys.argv[1:]) not in (0, 1))"
    return [usage("-c", run, *command, env=env).cpu_seconds for command in commands]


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
        before = _cpu_seconds(folder, ("score", readable, "--ground-truth", root / "ground-truth"), release)
        now = _cpu_seconds(folder, ("baselines", "add", "realvuln", "--checkout", root), {})
    names = ("Importing RealVuln's results", "The report of RealVuln's results")
    for name, ours, theirs in zip(names, now, before, strict=True):
        yield Ratio(f"{name}, over {RELEASE}", ours / theirs, 0.25, detail=f"{ours:.1f} s and {theirs:.1f} s")
