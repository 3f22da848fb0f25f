"""Each command in `resources/tools.toml` is a condition."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.own_tool.command import Command
from vulnbench_dagster.conditions.own_tool.declared import Tool, declared_tools
from vulnbench_dagster.conditions.own_tool.handing import remove_agent_files
from vulnbench_dagster.conditions.own_tool.metering import model_values
from vulnbench_dagster.conditions.own_tool.parts import code_of, content_of
from vulnbench_dagster.conditions.own_tool.reading import report_of
from vulnbench_dagster.conditions.own_tool.runs import Run, Runs
from vulnbench_dagster.conditions.own_tool.task import task_for
from vulnbench_dagster.conditions.steps.scan_outcome import outcome_of
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import BadInput, CellFailed, NotApplicable
from vulnbench_dagster.core.evaluation import DetectorKind
from vulnbench_dagster.core.findings import Outcome, Unit
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.knobs import SampleKnobs
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.importers.base import WHOLE_RUN, Report
from vulnbench_dagster.llm.meter import settings_of
from vulnbench_dagster.llm.meter.apis import SETTINGS
from vulnbench_dagster.plumbing.secrets import conceal

Bench = Workbench[SampleKnobs]


class OwnTool(Condition[SampleKnobs]):
    """A command from resources/tools.toml, run on a copy of the source. Its report is imported."""

    id = "own-tool"
    knobs = SampleKnobs
    model_settings = SETTINGS

    def __init__(self, workspace: Workspace, name: str, tool: Tool) -> None:
        self.id = name
        self.title = tool.title or f"Your own tool: {name}"
        self.uses_model = tool.takes_model
        self.is_unmetered = tool.may_spend_unseen
        self.tool = tool
        self.command = Command(workspace, name, tool)

    @classmethod
    def instances(cls, workspace: Workspace) -> Sequence[Self]:
        return [cls(workspace, name, tool) for name, tool in declared_tools(workspace).items()]

    @property
    def kind(self) -> DetectorKind | None:
        """A command that is given no model may still call one of its own."""
        return self.tool.kind or ("model" if self.tool.takes_model else None)

    def check(self, bench: Bench) -> None:
        languages = self.tool.languages
        if languages and not any(language_of(path) in languages for path in bench.view.files):
            raise NotApplicable(f"{self.id} reads {', '.join(languages)}, and the source has none.")
        if bench.brief.task and not self.tool.uses("task"):
            raise BadInput(f"{self.id} has a prompt, and the command of {self.base} has no {{task}}.")
        self.command.parts()

    def inputs(self, bench: Bench) -> object:
        return self._identity(bench), self.is_unmetered

    def rehearse(self, bench: Bench) -> Outcome:
        with self._copy(bench) as (scratch, _):
            if self._runs(bench, scratch).newest(bench.fresh_since):
                return self.detect(bench)
        raise CellFailed(f"{self.id} decides its own calls, so only a budget limits what it costs.")

    def detect(self, bench: Bench) -> Outcome:
        keys = {name: bench.keys[name] for name in self.tool.pass_env if name in bench.keys}
        for name, value in keys.items():
            conceal(name, value)
        with self._copy(bench) as (scratch, unread):
            runs, run = self._kept_or_new(bench, scratch, keys)
        for call in run.calls:
            assert bench.session
            bench.session.use(WHOLE_RUN, bench.session.model.price.priced(call))
        kept = runs.path_of(run)
        bench.trace |= {"raw_output": kept.relative_to(bench.workspace.root).as_posix(), "tool_run": runs.key}
        bench.trace |= {"sandbox": self.tool.is_sandboxed, "network": self.tool.reaches_out}
        report = report_of(self.command, run, kept, bench.view)
        if version := self.command.installed_version() or report.version:
            bench.tool_versions[self.id] = version
        bench.notes += [*self._marks(), *run.notes, *self._remarks(bench, report)]
        problems = [*report.problems, *run.problems, *unread]
        return outcome_of(replace(report, scanned=bench.view.files, problems=problems))

    @contextmanager
    def _copy(self, bench: Bench) -> Iterator[tuple[Path, list[Unit]]]:
        """A scratch folder with the source in it, and the files that could not be read."""
        if bench.session:
            model_values(self.id, self.tool, bench.session.model)
        with tempfile.TemporaryDirectory(prefix="vulnbench-tool-") as folder:
            source = Path(folder).resolve() / "source"
            source.mkdir()
            unreadable = bench.view.copy_to(source)
            is_agent = self.tool.takes_model or self.tool.is_sandboxed
            if is_agent and (removed := remove_agent_files(source, bench.view.files)):
                bench.notes.append(f"{len(removed)} file(s) for agents, such as {removed[0]}, were left out.")
            yield (
                source.parent,
                [Unit(path, error.status, error.reason) for path, error in unreadable.items()],
            )

    def _identity(self, bench: Bench) -> object:
        task = self.tool.uses("task") and task_for(bench.brief, "", "")
        return self.tool.behaviour, content_of(self.command.parts()), self.command.version(), task

    def _given(self, bench: Bench, scratch: Path) -> object:
        session = bench.session
        model = session and (
            session.model.identity,
            settings_of(session.model.provider),
            session.origin.repeat,
        )
        return content_of([scratch / "source"]), model

    def _runs(self, bench: Bench, scratch: Path, given: object = None) -> Runs:
        """No code of ours is part of their key."""
        key = fingerprint(self._identity(bench), given or self._given(bench, scratch), length=32)
        return Runs(bench.workspace, key)

    def _kept_or_new(self, bench: Bench, scratch: Path, keys: dict[str, str]) -> tuple[Runs, Run]:
        given = self._given(bench, scratch)
        runs = self._runs(bench, scratch, given)
        if run := runs.newest(bench.fresh_since):
            return runs, run
        code = code_of(self.command.parts())
        runs.keep(run := self.command.run(bench, scratch, keys))
        # A tool that writes a log beside itself has changed its own files, and is still the same tool.
        if not self.tool.is_sandboxed and code_of(self.command.parts()) == code:
            self._runs(bench, scratch, given).keep(run)
        return runs, run

    def _marks(self) -> Iterator[str]:
        if self.tool.is_entrusted and not self.tool.is_sandboxed:
            yield f"{self.id} ran without a sandbox, so it could have read the labels."
        elif self.tool.is_sandboxed and self.tool.network:
            yield f"{self.id} could reach the network, where it may have found the labels."
        if self.is_unmetered:
            yield f"{self.id} may make calls that the meter does not see, so its cost is unknown."

    def _remarks(self, bench: Bench, report: Report) -> Iterator[str]:
        yield from report.notes
        if report.suppressed:
            yield f"{self.id} suppressed {report.suppressed} result(s), which do not count."
        if passed_over := report.scanned and set(bench.view.files).difference(report.scanned):
            yield f"{self.id} did not examine {len(passed_over)} file(s). Their labels still count."
