"""Runs Foundry tests in forge's own EVM, and reads how each one ended."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.plumbing.programs import last_words
from vulnbench_dagster.plumbing.secrets import redact
from vulnbench_dagster.scanners.foundry import Project


@dataclass(frozen=True)
class Ending:
    file: str
    contract: str
    test: str
    status: str
    """forge's word: Success, Failure or Skipped."""
    reason: str


def run_tests(
    project: Project, files: Sequence[str], env: Mapping[str, str]
) -> tuple[list[Ending], dict[str, str]]:
    """The tests in `files`, and the error of each file that does not compile."""
    try:
        return _run(project, files, env), {}
    except _NoResults as error:
        broken = project.build(files)
        if not broken:
            raise CellFailed(f"forge ran no test: {error}") from None
    rest = [file for file in files if file not in broken]
    return (_run(project, rest, env) if rest else []), broken


class _NoResults(CellFailed):
    pass


def _run(project: Project, files: Sequence[str], env: Mapping[str, str]) -> list[Ending]:
    # forge compiles all of its test folder whatever the filter, so it gets one that only imports `files`.
    with tempfile.TemporaryDirectory(dir=project.folder) as folder:
        for number, file in enumerate(files):
            Path(folder, f"{number}.sol").write_text(f"import {json.dumps(file)} as Proof;")
        # The seed makes a proof that fuzzes end the same way each time.
        process = project.run("forge", "test", "--json", "--fuzz-seed=1", FOUNDRY_TEST=folder, **env)
    if not process.stdout.startswith("{"):
        raise _NoResults(last_words(process))
    return [
        Ending(file, contract, test.partition("(")[0], result["status"], redact(result["reason"] or ""))
        for suite, results in json.loads(process.stdout).items()
        for file, _, contract in [suite.rpartition(":")]
        for test, result in results["test_results"].items()
    ]
