"""Semgrep, run as a program on a copy of the files in scope."""

import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from pydantic import Field

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.core.knobs import OPERATIONAL, SampleKnobs, SavedScanKnobs
from vulnbench_dagster.core.source import View, language_of
from vulnbench_dagster.importers.base import Document, Report
from vulnbench_dagster.importers.semgrep import SemgrepJson
from vulnbench_dagster.plumbing.programs import last_words, run_program
from vulnbench_dagster.scanners.base import ScanJob, Scanner, Setup
from vulnbench_dagster.scanners.rulesets import Ruleset, resolve_ruleset

_FLAGS = (
    "--json",
    "--metrics=off",
    "--disable-version-check",
    "--no-git-ignore",
    "--max-target-bytes=0",
    # Or a `nosemgrep` comment would drop a finding without a trace, but only where comments are not blinded.
    "--disable-nosem",
    # Or a repository around the temporary folder would lend its own .semgrepignore.
    "--project-root=.",
    # The default, 5 s a rule and file, would make the result depend on how busy the machine is.
    "--timeout=120",
)
_FOLDER_IN_ID = re.compile(r"^rules\.\d+\.")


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
        rules = resolve_ruleset(job.workspace, job.knobs.semgrep_ruleset, download=job.may_download)
        return Setup({"semgrep": version("semgrep")}, rules.hash)

    def scan(self, job: ScanJob[SemgrepKnobs]) -> tuple[Report, str]:
        rules = resolve_ruleset(job.workspace, job.knobs.semgrep_ruleset)
        return run_semgrep(job.view, rules, job.knobs.semgrep_timeout)


def run_semgrep(view: View, rules: Ruleset, timeout: float) -> tuple[Report, str]:
    with tempfile.TemporaryDirectory(prefix="vulnbench-semgrep-") as scratch:
        source = Path(scratch, "source")
        source.mkdir()
        unreadable = view.copy_to(source)
        # Without this file, Semgrep passes over test/ and vendor/ and does not say so.
        (source / ".semgrepignore").touch()
        _write_rules(rules, Path(scratch, "rules"))
        process = run_program(
            ["semgrep", "scan", *_FLAGS, "--config", "../rules", "."],
            cwd=source,
            timeout=timeout,
            env={
                "SEMGREP_SETTINGS_FILE": f"{scratch}/settings.yml",
                "SEMGREP_LOG_FILE": f"{scratch}/log",
                # A CI job sets these to have only new findings reported.
                "SEMGREP_BASELINE_COMMIT": "",
                "SEMGREP_BASELINE_REF": "",
            },
        )
    report = _read(process, view)
    report.problems += [Unit(path, error.status, error.reason) for path, error in unreadable.items()]
    _account_for_unscanned(report, view)
    return report, process.stdout


def _write_rules(rules: Ruleset, folder: Path) -> None:
    """Semgrep mixes up rules that share an id. It starts each id with its folder, so each file has one."""
    for number, (name, text) in enumerate(rules.packed().items()):
        path = folder / str(number) / Path(name).name
        path.parent.mkdir(parents=True)
        path.write_text(text, encoding="utf-8")


def _read(process: subprocess.CompletedProcess[str], view: View) -> Report:
    if process.returncode < 0 or not process.stdout.startswith("{"):
        raise CellFailed(f"Semgrep ended with code {process.returncode}: {last_words(process)}")
    output = Document("Semgrep's output", process.stdout)
    report, errors = SemgrepJson().read(output), output.fields["errors"]
    # The exit code tells only of the last error, be that of one file or of the rules.
    fatal = {error.get("path") for error in errors if error["level"] == "error"}
    if fatal - set(view.files) or (process.returncode != 0 and not fatal):
        causes = [problem.reason or "" for problem in report.problems if problem.unit not in view.files]
        raise ScanRefused(f"Semgrep could not scan: {' '.join(causes[:3]) or last_words(process)}")
    if idle := sum(error["level"] == "info" and "rule_id" in error for error in errors):
        report.notes.append(f"{idle} rule(s) did not run: they need a newer Semgrep, or its paid engine.")
    # Semgrep's own limit on one function, which long or minified code meets. Its errors omit these.
    cut_short = output.fields.get("time", {}).get("fixpoint_timeouts", ())
    if files := {each["location"]["path"] for each in cut_short if "location" in each}:
        report.notes.append(
            f"Semgrep cut its taint analysis short in {len(files)} file(s). Bugs that it missed there count."
        )
    report.findings = [
        replace(each, rule_id=_FOLDER_IN_ID.sub("", each.rule_id or "")) for each in report.findings
    ]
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
