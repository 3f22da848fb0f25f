"""Each command in `resources/tools.toml` is a condition."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.own_tool.command import Command
from vulnbench_dagster.conditions.own_tool.declared import Tool, declared_tools
from vulnbench_dagster.conditions.own_tool.parts import code_of, content_of
from vulnbench_dagster.conditions.own_tool.reading import report_of
from vulnbench_dagster.conditions.own_tool.runs import Runs
from vulnbench_dagster.conditions.steps.scan_outcome import outcome_of
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import CellFailed, NotApplicable
from vulnbench_dagster.core.evaluation import DetectorKind
from vulnbench_dagster.core.findings import Outcome, Unit
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.knobs import SampleKnobs
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.plumbing.secrets import conceal


class OwnTool(Condition[SampleKnobs]):
    """A command from resources/tools.toml, run on a copy of the source. Its report is imported."""

    id = "own-tool"
    knobs = SampleKnobs

    def __init__(self, workspace: Workspace, name: str, tool: Tool) -> None:
        self.id = name
        self.title = tool.title or f"Your own tool: {name}"
        self.uses_model = tool.takes_model
        self.is_unmetered = tool.takes_model or bool(tool.pass_env and not tool.free)
        self.tool = tool
        self.command = Command(workspace, name, tool)

    @classmethod
    def instances(cls, workspace: Workspace) -> Sequence[Self]:
        return [cls(workspace, name, tool) for name, tool in declared_tools(workspace).items()]

    @property
    def kind(self) -> DetectorKind | None:
        """A command that is given no model may still call one of its own."""
        return self.tool.kind or ("model" if self.tool.takes_model else None)

    def check(self, bench: Workbench[SampleKnobs]) -> None:
        languages = self.tool.languages
        if languages and not any(language_of(path) in languages for path in bench.view.files):
            raise NotApplicable(f"{self.id} reads {', '.join(languages)}, and the source has none.")
        self.command.parts()

    def inputs(self, bench: Workbench[SampleKnobs]) -> object:
        return (
            self.tool.behaviour,
            self.is_unmetered,
            content_of(self.command.parts()),
            self.command.version(),
        )

    def detect(self, bench: Workbench[SampleKnobs]) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="vulnbench-tool-") as folder:
            scratch = Path(folder).resolve()
            (scratch / "source").mkdir()
            unreadable = bench.view.copy_to(scratch / "source")
            report = self._report(bench, scratch)
        report.problems += [Unit(path, error.status, error.reason) for path, error in unreadable.items()]
        if version := self.command.version() or report.version:
            bench.tool_versions[self.id] = version
        bench.notes += report.notes
        if self.is_unmetered:
            bench.notes.append(f"{self.id} makes its own calls, so its cost is unknown.")
        if report.suppressed:
            bench.notes.append(f"{self.id} suppressed {report.suppressed} result(s), which do not count.")
        if passed_over := report.scanned and set(bench.view.files).difference(report.scanned):
            bench.notes.append(
                f"{self.id} did not examine {len(passed_over)} file(s). Their labels still count."
            )
        return outcome_of(replace(report, scanned=bench.view.files))

    def _report(self, bench: Workbench[SampleKnobs], scratch: Path) -> Report:
        """From the kept run, if there is one. No code of ours is part of its key."""
        keys = {name: bench.keys[name] for name in self.tool.pass_env if name in bench.keys}
        for name, value in keys.items():
            conceal(name, value)
        session, version = bench.session, self.command.version()
        given = content_of([scratch / "source"]), session and (session.model.identity, session.origin.repeat)

        def kept_runs() -> Runs:
            tool = self.tool.behaviour, content_of(self.command.parts()), version
            return Runs(bench.workspace, fingerprint(tool, given, length=32))

        runs = kept_runs()
        if not (run := runs.newest(bench.fresh_since)) or not run.output.strip():
            code = code_of(self.command.parts())
            run = self.command.run(scratch, self._model_values(bench), keys)
            runs.keep(run)
            # A tool that writes a log beside itself has changed its own files, and is still the same tool.
            if (after := kept_runs()) != runs and code_of(self.command.parts()) == code:
                after.keep(run)
        kept = runs.path_of(run)
        bench.trace |= {"raw_output": kept.relative_to(bench.workspace.root).as_posix(), "tool_run": runs.key}
        try:
            return report_of(bench.workspace, self.id, run, kept, bench.view)
        except CellFailed as error:
            advice = " It runs again once it changes, or with --fresh." * bool(run.output.strip())
            raise CellFailed(f"{error}{advice}") from None

    def _model_values(self, bench: Workbench[SampleKnobs]) -> dict[str, str]:
        if not bench.session:
            return {}
        model = bench.session.model
        return {"model": model.spec, "model_name": model.provider.name or model.spec}
