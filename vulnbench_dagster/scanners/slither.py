"""Slither's stock detectors, run on a scratch Foundry project."""

import contextlib
import posixpath
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from vulnbench_dagster.core.errors import BadInput, CellFailed, NotApplicable
from vulnbench_dagster.core.findings import Unit, UnitError
from vulnbench_dagster.core.knobs import OPERATIONAL, SampleKnobs, SavedScanKnobs
from vulnbench_dagster.core.source import View, language_of
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Report
from vulnbench_dagster.importers.slither import SlitherJson
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.plumbing.programs import find_program, last_words
from vulnbench_dagster.scanners.base import ScanJob, Scanner, Setup
from vulnbench_dagster.scanners.foundry import (
    INSTALL_FORGE,
    Project,
    scratch_project,
    toolchain_versions,
    version_of,
)

_INSTALL = {"slither": "Install it with `pipx install slither-analyzer`.", "forge": INSTALL_FORGE}
_FLAGS = (
    "--compile-force-framework=foundry",
    "--foundry-ignore-compile",
    "--foundry-out-directory=.out",
    # Style and gas advice claims no vulnerability.
    "--exclude-informational",
    "--exclude-optimization",
    # A `slither-disable` comment would hide a labelled bug from this condition alone.
    "--show-ignored-findings",
    "--fail-none",
)
_IMPORT = re.compile(r"""\bimport\b[^;"']{0,2000}["']([^"'\n]+\.sol)["']""")
# Slither carries on without a function that it cannot translate, and says so only in its log.
_UNTRANSLATED = re.compile(r"Impossible to generate IR for (?:top level function )?(\S+) \((.+?)#\d")
# It also drops the rest of a contract in which it cannot resolve a name, and then names no file.
_UNPARSED = re.compile(r"^ERROR:ContractSolcParsing:(?!Impossible to generate IR)(.{1,300})", re.MULTILINE)


class SlitherKnobs(SampleKnobs, SavedScanKnobs):
    slither_timeout: Annotated[float, OPERATIONAL] = Field(1800, gt=0)
    """Seconds that compiling, or Slither's analysis, may take."""


class Slither(Scanner[SlitherKnobs]):
    """Slither's findings on the target's Solidity. B4 and every model's C4 share this one scan."""

    name = "slither"
    knobs = SlitherKnobs

    def check(self, job: ScanJob[SlitherKnobs]) -> None:
        if not _solidity(job.view):
            raise NotApplicable("Slither reads Solidity, and the target has none.")
        for program, advice in _INSTALL.items():
            if not find_program(program):
                raise BadInput(f"B4 and C4 need {program}, which is not on PATH. {advice}")

    def setup(self, job: ScanJob[SlitherKnobs]) -> Setup:
        return Setup({"slither": version_of("slither"), **toolchain_versions()})

    def scan(self, job: ScanJob[SlitherKnobs]) -> tuple[Report, str]:
        view, files = job.view, _solidity(job.view)
        needed = replace(view, files=_with_imports(view, files))
        with scratch_project(view.root, job.knobs.slither_timeout, needed.files) as project:
            unreadable = {
                path: error for path, error in needed.copy_to(project.folder).items() if path in files
            }
            broken = project.build([path for path in files if path not in unreadable])
            problems = [Unit(path, error.status, error.reason) for path, error in unreadable.items()]
            problems += [Unit(path, "failed", f"does not compile: {why}") for path, why in broken.items()]
            built = [path for path in files if path not in unreadable and path not in broken]
            parts = list(_analyse_parts(project, built)) if built else []
        problems += [problem for report, _ in parts for problem in report.problems]
        problems = [_in_real_names(each, view) for each in problems]
        if not any(output for _, output in parts):
            first = problems[0]
            raise CellFailed(f"Slither could read no file. {view.reveal_unit(first.unit)}: {first.reason}")
        findings = sorted(
            (finding for report, _ in parts for finding in report.findings),
            key=lambda finding: (finding.file, finding.line or 0, finding.message),
        )
        report = Report(tool="slither", findings=findings, problems=problems, scanned=view.files)
        if others := len(view.files) - len(files):
            report.notes.append(f"Slither passes over files that are not Solidity: {others}.")
        return report, "\n".join(output for _, output in parts if output)


def _solidity(view: View) -> list[str]:
    return [path for path in view.files if language_of(path) == "solidity"]


def _in_real_names(problem: Unit, view: View) -> Unit:
    reason = (problem.reason or "").replace(problem.unit, view.reveal_unit(problem.unit))
    return replace(problem, reason=view.reveal_unit(reason))


def _with_imports(view: View, files: list[str]) -> tuple[str, ...]:
    """A view may show an imported file under another name than it has on the disk."""
    readable, pending, seen = set(files), list(files), set(files)
    while pending:
        path = pending.pop()
        with contextlib.suppress(UnitError):
            # The compiler needs libraries too, which the view gives to no model.
            for name in _IMPORT.findall(replace(view, files=(path,)).read(path).text):
                folder = posixpath.dirname(path) if name.startswith(".") else ""
                imported = posixpath.normpath(posixpath.join(folder, name))
                if imported not in seen and not imported.startswith(("..", "/")):
                    seen.add(imported)
                    pending.append(imported)
            readable.add(path)
    return tuple(sorted(readable))


def _analyse_parts(project: Project, files: list[str]) -> Iterator[tuple[Report, str]]:
    """`files` have just been built. One that crashes Slither is found by halving, and costs only itself."""
    with tempfile.TemporaryDirectory() as folder:
        destination = Path(folder, "slither.json")
        process = project.run("slither", ".", *_FLAGS, "--json", destination)
        output = read_text(destination) if process.returncode == 0 and destination.exists() else ""
    if output:
        yield _report(output, process.stderr, set(files)), output
    elif len(files) == 1:
        cause = last_words(process).rpartition("\n")[2]
        crash = Unit(files[0], "failed", f"Slither ended with code {process.returncode}: {cause}")
        yield Report(tool="slither", findings=[], problems=[crash]), ""
    else:
        for half in (files[: len(files) // 2], files[len(files) // 2 :]):
            project.build(half)
            yield from _analyse_parts(project, half)


def _report(output: str, log: str, files: set[str]) -> Report:
    """Slither also reports on what the files import."""
    try:
        report = SlitherJson().read(Document("Slither's output", output))
    except BadInput as error:
        raise CellFailed(str(error)) from None
    report.findings = [finding for finding in report.findings if finding.file in files]
    report.problems = [
        Unit(path, "truncated", f"Slither could not analyse {function}")
        for function, path in _UNTRANSLATED.findall(log)
        if path in files
    ]
    if unparsed := _UNPARSED.search(log):
        report.problems.append(
            Unit(WHOLE_RUN, "truncated", f"Slither read a contract in part: {unparsed[1]}")
        )
    return report
