"""Runs a declared command on a copy of the source: in a sandbox and behind a meter, where it needs them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from vulnbench_dagster.conditions.own_tool.declared import Tool
from vulnbench_dagster.conditions.own_tool.handing import copy_resources
from vulnbench_dagster.conditions.own_tool.metering import metered, model_values, with_calls
from vulnbench_dagster.conditions.own_tool.parts import package_version, parts_of
from vulnbench_dagster.conditions.own_tool.runs import Run
from vulnbench_dagster.conditions.own_tool.task import task_for
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import BadInput, CellFailed
from vulnbench_dagster.core.workspace import BUNDLED, Workspace
from vulnbench_dagster.llm.meter.server import Door
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.plumbing.programs import find_program, last_words, run_program
from vulnbench_dagster.plumbing.sandbox import INSIDE, Sandbox, why_no_sandbox
from vulnbench_dagster.plumbing.sandbox.container import Container, image_id

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_CONFINED = " It ran in a sandbox, with no network: see `network` and `files` in docs/own-tools.md."


@dataclass(frozen=True)
class Command:
    workspace: Workspace
    name: str
    tool: Tool

    def parts(self) -> list[Path]:
        return parts_of(self.workspace, self.name, self.tool)

    def obstacle(self) -> str | None:
        """Why it cannot start."""
        program = self._located(self.tool.command, self.workspace.root)[0]
        if self.tool.image:
            return None
        if "{" not in program and not find_program(program):
            return f"Cannot start {program}: it is not installed, not on PATH or not executable."
        return why_no_sandbox() if self.tool.is_sandboxed else None

    def version(self) -> str | None:
        if self.tool.image:
            return image_id(self.tool.image)
        if not self.tool.version_command:
            return None
        arguments = self._located(self.tool.version_command, self.workspace.root)
        process = run_program(arguments, timeout=self.tool.timeout)
        if process.returncode != 0:
            raise CellFailed(f"The version_command of {self.name} failed: {last_words(process)}")
        return (process.stdout or process.stderr).strip().partition("\n")[0]

    def installed_version(self) -> str | None:
        return self.version() or package_version(self.parts())

    def run(self, bench: Workbench[Any], scratch: Path, keys: Mapping[str, str]) -> Run:
        """`scratch` holds the copy, as `source`."""
        if obstacle := self.obstacle():
            raise CellFailed(obstacle)
        if not bench.session:
            return self._run(bench, scratch, {}, keys)
        values = model_values(self.name, self.tool, bench.session.model)
        with metered(self.name, self.tool, bench.session, scratch) as door:
            run = self._run(
                bench, scratch, values | {"meter": door.url}, {**keys, **door.environment()}, door
            )
        return with_calls(run, self.tool, door.meter)

    def _run(
        self,
        bench: Workbench[Any],
        scratch: Path,
        values: Mapping[str, str],
        variables: Mapping[str, str | None],
        door: Door | None = None,
    ) -> Run:
        tool = self.tool
        seen = INSIDE if tool.is_sandboxed else scratch
        source, output = str(seen / "source"), str(seen / "report")
        values = {"source": source, "output": output, "task": task_for(bench.brief, source, output), **values}

        def filled(text: str) -> str:
            return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)

        home = [self.workspace.root, self.workspace.state, Path.home()]
        hidden = [*home, BUNDLED, bench.view.root, *bench.private]
        others = copy_resources(self.workspace, self.parts(), scratch, hidden)
        arguments = list(map(filled, self._located(tool.command, seen)))
        environment = {"PWD": source, **{name: filled(text) for name, text in tool.env.items()}, **variables}
        start: Callable[..., CompletedProcess[str]] = run_program
        if tool.image:
            start = Container(scratch, tool.image, tool.network).run
        elif tool.is_sandboxed:
            start = Sandbox(scratch, others, hidden, tool.network).run
        process = start(
            self._inside(arguments) if tool.is_sandboxed else arguments,
            timeout=tool.timeout,
            cwd=Path(source),
            env=environment,
            name=self.name if tool.is_sandboxed else None,
            stop=door.meter.stopped if door else None,
        )
        if process.returncode not in tool.exit_codes:
            hint = "" if tool.reaches_out or (door and door.meter.calls) else _CONFINED
            raise CellFailed(f"{self.name} ended with code {process.returncode}: {last_words(process)}{hint}")
        if not tool.uses("output", "task"):
            return Run(output=process.stdout, source=source)
        # A link would have us read, for the tool, what the sandbox keeps from it.
        if not (report := scratch / "report").is_file() or (tool.is_sandboxed and report.is_symlink()):
            raise CellFailed(f"{self.name} wrote no file at {{output}}. {last_words(process)}")
        try:
            return Run(output=read_text(report), source=source)
        except BadInput as error:
            raise CellFailed(f"The output of {self.name}: {error}") from None

    def _inside(self, arguments: Sequence[str]) -> list[str]:
        """In the sandbox there is only the copy of a resource that is named by its real path."""
        real, parts = str(self.workspace.resources), tuple(map(str, self.parts()))
        return [
            each.replace(real, f"{INSIDE}/resources") if each.endswith(parts) else each for each in arguments
        ]

    def _located(self, command: Sequence[str], above_resources: Path) -> list[str]:
        """A program given by a relative path is found from the workspace."""
        located = [str(above_resources / each) if each.startswith("resources/") else each for each in command]
        return [str(self.workspace.root / located[0]) if "/" in located[0] else located[0], *located[1:]]
