"""Semgrep, run as a program on a copy of the files in scope."""

import subprocess
import tempfile
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from pydantic import Field

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.core.knobs import OPERATIONAL, SampleKnobs, SavedScanKnobs
from vulnbench_dagster.core.programs import last_words, run_program
from vulnbench_dagster.core.source import View, language_of
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Report
from vulnbench_dagster.importers.semgrep import SemgrepJson
from vulnbench_dagster.scanners.base import ScanJob, Scanner, Setup
from vulnbench_dagster.scanners.rulesets import resolve_ruleset

_FLAGS = (
    "--json",
    "--metrics=off",
    "--disable-version-check",
    "--no-git-ignore",
    "--no-rewrite-rule-ids",
    "--max-target-bytes=0",
    # The default, 5 s a rule and file, would make the result depend on how busy the machine is.
    "--timeout=120",
)


class ScanRefused(CellFailed):
    """Semgrep ran, and could not apply these rules to this source."""


class SemgrepKnobs(SampleKnobs, SavedScanKnobs):
    semgrep_ruleset: str = "p/owasp-top-ten"
    """A registry rule set (saved at first use), a local file or folder, or `builtin` (offline)."""
    semgrep_timeout: Annotated[float, OPERATIONAL] = Field(1800, gt=0)
    """Seconds that the whole Semgrep scan may take."""


class Semgrep(Scanner[SemgrepKnobs]):
    """Semgrep's findings on the target's source. B1 and every model's C1 share this one scan."""

    name = "semgrep"
    knobs = SemgrepKnobs

    def check(self, job: ScanJob[SemgrepKnobs]) -> None:
        self.setup(job)

    def setup(self, job: ScanJob[SemgrepKnobs]) -> Setup:
        rules = resolve_ruleset(job.workspace, job.knobs.semgrep_ruleset)
        return Setup({"semgrep": version("semgrep")}, rules.hash)

    def scan(self, job: ScanJob[SemgrepKnobs]) -> tuple[Report, str]:
        rules = resolve_ruleset(job.workspace, job.knobs.semgrep_ruleset)
        return run_semgrep(job.view, rules.path, job.knobs.semgrep_timeout)


def run_semgrep(view: View, rules: Path, timeout: float) -> tuple[Report, str]:
    with tempfile.TemporaryDirectory(prefix="vulnbench-semgrep-") as scratch:
        source = Path(scratch, "source")
        source.mkdir()
        unreadable = view.copy_to(source)
        # Without this file, Semgrep passes over test/ and vendor/ and does not say so.
        (source / ".semgrepignore").touch()
        process = run_program(
            ["semgrep", "scan", *_FLAGS, "--config", rules, "."],
            cwd=source,
            timeout=timeout,
            env={"SEMGREP_SETTINGS_FILE": f"{scratch}/settings.yml", "SEMGREP_LOG_FILE": f"{scratch}/log"},
        )
    report = _read(process)
    report.problems += [Unit(path, error.status, error.reason) for path, error in unreadable.items()]
    _account_for_unscanned(report, view)
    return report, process.stdout


def _read(process: subprocess.CompletedProcess[str]) -> Report:
    if not process.stdout.startswith("{"):
        raise CellFailed(f"Semgrep ended with code {process.returncode}: {last_words(process)}")
    report = SemgrepJson().read(Document("Semgrep's output", process.stdout))
    if process.returncode != 0:
        causes = [problem.reason or "" for problem in report.problems if problem.unit == WHOLE_RUN]
        cause = " ".join(causes[:3]) or last_words(process)
        raise ScanRefused(f"Semgrep ended with code {process.returncode}: {cause}")
    return report


def _account_for_unscanned(report: Report, view: View) -> None:
    """Semgrep is silent about files that no rule applies to, which must not read as clean."""
    if not report.scanned:
        languages = ", ".join(sorted({language_of(path) or "other" for path in view.files}))
        raise ScanRefused(f"Semgrep scanned no file: the rule set has no rule for this source ({languages}).")
    accounted = {*report.scanned, *(problem.unit for problem in report.problems)}
    passed_over = Counter(language_of(path) or "other" for path in view.files if path not in accounted)
    if passed_over:
        counts = ", ".join(f"{count} {language}" for language, count in sorted(passed_over.items()))
        report.notes.append(f"No Semgrep rule applies to some files: {counts}.")
    report.scanned = view.files
