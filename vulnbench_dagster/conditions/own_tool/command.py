"""Runs a declared command on a copy of the source."""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vulnbench_dagster.conditions.own_tool.declared import Tool
from vulnbench_dagster.conditions.own_tool.parts import parts_of
from vulnbench_dagster.conditions.own_tool.runs import Run
from vulnbench_dagster.core.errors import BadInput, CellFailed
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.plumbing.programs import last_words, run_program

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Command:
    workspace: Workspace
    name: str
    tool: Tool

    def parts(self) -> list[Path]:
        return parts_of(self.workspace, self.name, self.tool)

    def version(self) -> str | None:
        if not self.tool.version_command:
            return None
        process = run_program(self._located(self.tool.version_command), timeout=self.tool.timeout)
        if process.returncode != 0:
            raise CellFailed(f"The version_command of {self.name} failed: {last_words(process)}")
        return (process.stdout or process.stderr).strip().partition("\n")[0]

    def run(self, scratch: Path, values: Mapping[str, str], keys: Mapping[str, str]) -> Run:
        """`scratch` holds the copy, as `source`."""
        source, output = scratch / "source", scratch / "report"
        values = {"source": str(source), "output": str(output), **values}

        def filled(text: str) -> str:
            return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)

        self._copy_resources(scratch)
        arguments = [
            str(scratch / each) if each.startswith("resources/") else filled(each)
            for each in self.tool.command
        ]
        environment = {name: filled(value) for name, value in self.tool.env.items()}
        process = run_program(
            self._located(arguments),
            timeout=self.tool.timeout,
            cwd=source,
            env={"PWD": str(source), **environment, **keys},
        )
        if process.returncode not in self.tool.exit_codes:
            raise CellFailed(f"{self.name} ended with code {process.returncode}: {last_words(process)}")
        if not self.tool.uses("output"):
            return Run(output=process.stdout, source=str(source))
        if not output.is_file():
            raise CellFailed(f"{self.name} wrote no file at {{output}}. {last_words(process)}")
        try:
            return Run(output=read_text(output), source=str(source))
        except BadInput as error:
            raise CellFailed(f"The output of {self.name}: {error}") from None

    def _copy_resources(self, scratch: Path) -> None:
        """Copies, since the real paths would lead the tool to the workspace and so to the labels."""
        for part in self.parts():
            for folder in {self.workspace.resources, self.workspace.resources.resolve()}:
                if part.is_relative_to(folder):
                    _copy(part, scratch / "resources" / part.relative_to(folder))

    def _located(self, command: Sequence[str]) -> list[str]:
        """A program given by a relative path, and each resource, is found from the workspace."""
        return [
            str(self.workspace.root / part)
            if part.startswith("resources/") or (n == 0 and "/" in part)
            else part
            for n, part in enumerate(command)
        ]


def _copy(original: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if original.is_dir():
        shutil.copytree(original, copy, dirs_exist_ok=True)
    elif not copy.exists():
        shutil.copy(original, copy)
