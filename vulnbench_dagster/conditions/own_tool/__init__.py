"""Each command in `resources/tools.toml` is a condition."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.own_tool.command import Command
from vulnbench_dagster.conditions.own_tool.declared import Tool, declared_tools
from vulnbench_dagster.conditions.steps.scan_outcome import outcome_of
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import NotApplicable
from vulnbench_dagster.core.evaluation import DetectorKind
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.knobs import SampleKnobs
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.core.workspace import Workspace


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
        self.command.content()

    def inputs(self, bench: Workbench[SampleKnobs]) -> object:
        declared = self.tool.model_dump(exclude={"title", "kind", "timeout"})
        return declared, self.command.content(), self.command.version()

    def detect(self, bench: Workbench[SampleKnobs]) -> Outcome:
        report, raw = self.command.run(bench.view, self._model_values(bench), bench.keys)
        if version := self.command.version() or report.version:
            bench.tool_versions[self.id] = version
        bench.trace["raw_output"] = raw.relative_to(bench.workspace.root).as_posix()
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

    def _model_values(self, bench: Workbench[SampleKnobs]) -> dict[str, str]:
        if not bench.session:
            return {}
        model = bench.session.model
        return {"model": model.spec, "model_name": model.provider.name or model.spec}
