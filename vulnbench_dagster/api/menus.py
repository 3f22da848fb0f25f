"""What the interactive session offers to choose from, and how it checks an answer."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from vulnbench_dagster.api.arguments import context_of, settings_of
from vulnbench_dagster.api.base import Handle
from vulnbench_dagster.api.targets import Declared, describe, link
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.catalog import catalog
from vulnbench_dagster.corpora.labels import read_labels
from vulnbench_dagster.corpora.targets import find_target, known_targets
from vulnbench_dagster.datasets.installing import Installer
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.doctor.model_lists import model_list
from vulnbench_dagster.providers import find_model, providers

Line = tuple[str, str, str]
"""What a target is, who labelled it, and its state."""


class Menus:
    def __init__(self, handle: Handle) -> None:
        self._context = context_of(handle)
        self._workspace = handle.folders
        self._installer = Installer(handle.folders, handle.progress)

    def models(self) -> dict[str, str]:
        """A line for each: mock, the declared ones, and those that the providers list."""
        lines = {"mock": "mock (built in; shows only that the wiring works)"}
        lines |= {name: f"{name} (declared)" for name in declared_models(self._workspace) if name != "mock"}
        for prefix, provider in providers(self._workspace).items():
            if not provider.is_mock:
                listed = model_list(self._context, prefix)
                if listed.problem:
                    self._context.progress.say(f"No {prefix} models are listed. {listed.problem}")
                lines |= {spec: spec for name in listed.names if (spec := f"{prefix}:{name}") not in lines}
        return lines

    def checked_model(self, name: str) -> str:
        find_model(self._workspace, name)
        return name

    def checked_budget(self, text: str) -> float | None:
        return settings_of(budget=text.removeprefix("$") or None).budget

    def conditions(self) -> dict[str, Condition[Any]]:
        return self._context.conditions

    def target(self, name: str) -> Target:
        return find_target(self._workspace, name)

    def declared_knobs(self, target: str) -> dict[str, Any]:
        return self._context.declared.knobs | self.target(target).knobs

    def lacks_a_judge(self, target: str) -> bool:
        with suppress(BadInput):  # the preflight reports labels that cannot be read
            family = read_labels(self.target(target), self._workspace)[1].family
            return self._context.families[family].needs_judge and not self._context.judge
        return False

    def targets(self) -> dict[str, Line]:
        known = known_targets(self._workspace)
        lost = {name for name, target in known.items() if target.source and not target.source.is_dir()}
        lines = {
            name: (*describe(self._workspace, each), "missing" * (name in lost))
            for name, each in known.items()
        }
        absent = {name: app for name, app in catalog().apps.items() if name not in known.keys() - lost}
        return lines | {name: (app.about, app.labelled_by, "to install") for name, app in absent.items()}

    def apps(self) -> dict[str, Line]:
        installed = self._installer.installed()
        return {
            name: (app.about, app.labelled_by, "installed" * (name in installed))
            for name, app in catalog().apps.items()
        }

    def usual_folder(self, app: str) -> Path:
        return self._installer.folder(app)

    def install(
        self, app: str, folder: Path, pick: Callable[[list[str]], list[str]], *, clone: bool
    ) -> Declared:
        """`pick` chooses among the projects of a data set."""
        if clone:
            self._installer.fetch(app, folder)
        projects = []
        if catalog().apps[app].is_data_set:
            projects = pick([project.project_id for project in self._installer.projects(app, folder)])
        return Declared.of(link(self._installer, app, folder, projects, {}))
