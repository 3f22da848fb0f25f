"""Runs a declared command on a copy of the source, and reads what it reports."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vulnbench_dagster.conditions.own_tool.declared import Tool
from vulnbench_dagster.core.errors import BadInput, CellFailed
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.core.fingerprint import file_hash, fingerprint
from vulnbench_dagster.core.source import View
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import Document, Report
from vulnbench_dagster.places.roots import line_up
from vulnbench_dagster.plumbing.files import read_text, write_atomically
from vulnbench_dagster.plumbing.programs import find_program, last_words, run_program
from vulnbench_dagster.plumbing.secrets import redact

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_LEADING_TO_LABELS = ("VULNBENCH_", "DAGSTER_", "OLDPWD")


@dataclass(frozen=True)
class Command:
    workspace: Workspace
    name: str
    tool: Tool

    def content(self) -> str:
        """Hash of the program and of the files that the command names."""
        program, *arguments = self._located(self.tool.command)
        named = [find_program(program) or "", *arguments]
        # Unlike Path.is_file, this does not raise on an argument that is too long to be a path.
        files = [Path(each) for each in named if each.startswith("/") and os.path.isfile(each)]  # noqa: PTH113
        for resource in self._resources():
            files += sorted(path for path in (self.workspace.root / resource).rglob("*") if path.is_file())
        return fingerprint(list(map(file_hash, files)))

    def version(self) -> str | None:
        if not self.tool.version_command:
            return None
        process = run_program(self._located(self.tool.version_command), timeout=self.tool.timeout)
        if process.returncode != 0:
            raise CellFailed(f"The version_command of {self.name} failed: {last_words(process)}")
        return (process.stdout or process.stderr).strip().partition("\n")[0]

    def run(self, view: View, values: Mapping[str, str], keys: Mapping[str, str]) -> tuple[Report, Path]:
        """The report in the view's names, and where the raw output is kept."""
        with tempfile.TemporaryDirectory(prefix="vulnbench-tool-") as folder:
            scratch = Path(folder).resolve()
            source = scratch / "source"
            source.mkdir()
            unreadable = view.copy_to(source)
            raw = redact(self._output(scratch, {"source": str(source), **values}, keys))
        kept = self.workspace.folder("raw", "tools") / f"{self.name}-{fingerprint(raw)}.txt"
        write_atomically(kept, raw)
        try:
            report = parse_report(Document(f"The output of {self.name} ({kept})", raw), self.workspace)
        except BadInput as error:
            raise CellFailed(str(error)) from None
        if report.scanned == ():
            raise CellFailed(f"{self.name} says that it examined no file.")
        report = _placed(report, view, source)
        named = {each.file for each in report.findings if each.file}
        if named and named.isdisjoint(view.files):
            raise CellFailed(
                f"No finding of {self.name} is in a file that it was given: "
                f"one is in {min(named)}. Its output is in {kept}."
            )
        report.problems += [Unit(path, error.status, error.reason) for path, error in unreadable.items()]
        return report, kept

    def _output(self, scratch: Path, values: Mapping[str, str], keys: Mapping[str, str]) -> str:
        output = scratch / "report"
        values = {"output": str(output), **values}
        # Copies, since the real paths would lead the tool to the workspace and so to the labels.
        copies = {name: _copy(self.workspace.root / name, scratch / name) for name in self._resources()}
        arguments = [
            copies.get(argument) or _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), argument)
            for argument in self.tool.command
        ]
        environment = {name: "" for name in os.environ if name.startswith(_LEADING_TO_LABELS)}
        environment |= {name: keys[name] for name in self.tool.pass_env if name in keys}
        process = run_program(
            self._located(arguments),
            timeout=self.tool.timeout,
            cwd=scratch / "source",
            env=environment | {"PWD": values["source"]},
        )
        if process.returncode not in self.tool.exit_codes:
            raise CellFailed(f"{self.name} ended with code {process.returncode}: {last_words(process)}")
        if not self.tool.uses("output"):
            return process.stdout
        if not output.is_file():
            raise CellFailed(f"{self.name} wrote no file at {{output}}. {last_words(process)}")
        try:
            return read_text(output)
        except BadInput as error:
            raise CellFailed(f"The output of {self.name}: {error}") from None

    def _resources(self) -> list[str]:
        names = [argument for argument in self.tool.command if argument.startswith("resources/")]
        for name in names:
            if ".." in Path(name).parts or not (self.workspace.root / name).exists():
                raise BadInput(f"The command of {self.name} names {name}, which is not in the workspace.")
        return names

    def _located(self, command: Sequence[str]) -> list[str]:
        """A program given by a relative path, and each resource, is found from the workspace."""
        return [
            str(self.workspace.root / part)
            if part.startswith("resources/") or (n == 0 and "/" in part)
            else part
            for n, part in enumerate(command)
        ]


def _copy(original: Path, copy: Path) -> str:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if original.is_dir():
        shutil.copytree(original, copy, dirs_exist_ok=True)
    else:
        shutil.copy(original, copy)
    return str(copy)


def _placed(report: Report, view: View, source: Path) -> Report:
    shown = set(view.files)
    files = [finding.file for finding in report.findings if finding.file]
    known = line_up([*files, *(report.scanned or ()), *(each.unit for each in report.problems)], view.files)

    def place(path: str) -> str:
        inside = path.rpartition(f"{source}/")[2]
        return inside if inside in shown else known.get(path, inside)

    return replace(
        report,
        findings=[replace(each, file=each.file and place(each.file)) for each in report.findings],
        scanned=report.scanned and tuple(map(place, report.scanned)),
        problems=[replace(each, unit=place(each.unit)) for each in report.problems],
    )
