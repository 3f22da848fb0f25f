"""Fetches the public labels and reports that tests read, at pinned commits, into `.test-data/`.

Each data set stays under its makers' licence, and none is part of this project.
"""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parents[1] / ".test-data"


@dataclass(frozen=True)
class DataSet:
    repository: str
    commit: str
    files: dict[str, str]
    """Where the files of each glob go. What follows the glob's fixed folders is kept of their path."""


DATA_SETS = {
    "owasp-java": DataSet(
        "https://github.com/OWASP-Benchmark/BenchmarkJava",
        "79b9bd6177e07991a9c11dc19e457c840e229931",
        {
            "expectedresults-1.2.csv": "",
            "data/benchmark-crawler-http.xml": "",
            "results/Benchmark_1.2-ZAPweekly-20160905.xml": "",
        },
    ),
    "owasp-python": DataSet(
        "https://github.com/OWASP-Benchmark/BenchmarkPython",
        "7cf0674b9a33788ac3105e4c4a75a7fdce4c44bd",
        {"expectedresults-0.1.csv": "", "results/BenchmarkPython-Bandit.sarif": ""},
    ),
    "realvuln": DataSet(
        "https://github.com/kolega-ai/Real-Vuln-Benchmark",
        "cf263ea5acb8065e0bae61c19a3b232fa059fa0b",
        {
            "ground-truth/*/ground-truth.json": "ground-truth",
            "scan-results/*/semgrep/results.json": "scan-results",
            "scan-results/*-pygoat/claude-sonnet-4-6-agentic-v1/run-?.json": "scan-results",
        },
    ),
    "scabench": DataSet(
        "https://github.com/scabench-org/scabench",
        "eec0020939a47bbc06a98a7348a90908b96f4b4d",
        {
            "datasets/curated-2025-08-18/curated-2025-08-18.json": "",
            "datasets/curated-2025-08-18/baseline-results/baseline_*.json": "baseline-results",
        },
    ),
    "auditagent": DataSet(
        "https://github.com/NethermindEth/auditagent-scoring-algo",
        "3d2ec0463b43e822fb7a83e05e709da0c0abf147",
        {"benchmarks/*_results.json": "evaluated"},
    ),
    "litmus": DataSet(
        "https://github.com/hunterinvariants/litmus",
        "f3bdb3bfa85ec8d0defa3e4ea126bbbff6e8b7d7",
        {"bench/case00[1-4].json": "bench", "harness/example-findings.json": ""},
    ),
    "zap": DataSet(
        "https://github.com/zaproxy/zap-api-docs",
        "8d96ac52aa84d374ad97af034758cfe7e3010bcf",
        {"openapi.yaml": ""},
    ),
}


def fetch(data_set: DataSet, folder: Path) -> None:
    """The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        clone, draft = Path(scratch, "clone"), Path(scratch, "draft")
        files = data_set.files | {"LICENSE*": ""}
        # Only the named files are downloaded: one of these repositories is far larger than all of them.
        for words in (
            ["init", "--quiet", str(clone)],
            ["-C", str(clone), "remote", "add", "origin", data_set.repository],
            ["-C", str(clone), "sparse-checkout", "set", "--no-cone", *(f"/{each}" for each in files)],
            [
                "-C",
                str(clone),
                "fetch",
                "--quiet",
                "--depth=1",
                "--filter=blob:none",
                "origin",
                data_set.commit,
            ],
            ["-C", str(clone), "checkout", "--quiet", data_set.commit],
        ):
            subprocess.run(["git", *words], check=True)
        for pattern, place in files.items():
            fixed = clone / pattern.partition("*")[0].rpartition("/")[0]
            for file in clone.glob(pattern):
                (copy := draft / place / file.relative_to(fixed)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        draft.rename(folder)


def main() -> int:
    code = 0
    for name, data_set in DATA_SETS.items():
        try:
            if not (FOLDER / name).exists():
                fetch(data_set, FOLDER / name)
            print(f"{name}: {data_set.repository} at {data_set.commit[:12]}")
        except subprocess.CalledProcessError as error:
            print(f"{name}: {error}", file=sys.stderr)
            code = 1
    return code


if __name__ == "__main__":
    sys.exit(main())
