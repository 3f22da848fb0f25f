"""ScaBench's data sets. Each project is one target, and its labels are prose."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.source import language_of
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.audit_sets import entries_of, read_projects, select
from vulnbench_dagster.corpora.audit_sources import source_notes
from vulnbench_dagster.corpora.base import LabelFormat, LabelSource
from vulnbench_dagster.importers.fields import severity

_LANGUAGES = ("solidity", "vyper", "rust", "move", "cairo", "go")
_TEST_FOLDER = re.compile(r"(.*[_-])?tests?|test[_-]?(data|utils?)|mocks?|e2e", re.IGNORECASE)
_TEST_FILE = re.compile(r".*\.t\.sol|(.*_)?tests?\.\w+|test_.*")
_LIBRARY_FOLDERS = ("vendor", "third_party", "forge-std", "@openzeppelin")
# These hold other people's code only at the top of a project. `src/lib` is the project's own.
_INSTALLED_FOLDERS = ("lib", "dependencies", "target", "build")
_MANIFESTS = ("foundry.toml", "remappings.txt", "Cargo.toml", "Move.toml", "Scarb.toml")


class ScaBench(LabelFormat):
    name = "scabench"
    answer = "prose"

    def recognises(self, labels: LabelSource) -> bool:
        entries = entries_of(labels.document.json)
        return any(isinstance(entry, dict) and "project_id" in entry for entry in entries)

    def read(self, labels: LabelSource, target: Target) -> GroundTruth:
        projects = read_projects(labels.path)
        named = [target.name] if any(project.project_id == target.name for project in projects) else []
        chosen = select(projects, target.only or named)
        if len(chosen) != 1:
            such_as = f", such as {chosen[0].project_id}" if chosen else ""
            raise BadInput(f"{len(chosen)} projects of {labels.path} fit. Name one with --only{such_as}.")
        project = chosen[0]
        return GroundTruth(
            kind=self.name,
            family="audit",
            labels=tuple(
                Label(
                    label_id=label_id,
                    severity=severity(found.severity),
                    title=found.title,
                    description=found.description,
                )
                for label_id, found in zip(project.finding_ids(), project.vulnerabilities, strict=True)
            ),
            partial=True,
            details={
                "project": project.project_id,
                "published": project.published and project.published.isoformat(),
                "notes": source_notes(project, target.source),
            },
        )

    def projects(self, labels: LabelSource, only: Sequence[str]) -> list[str]:
        return [project.project_id for project in select(read_projects(labels.path), only)]

    def select(self, truth: GroundTruth, files: Sequence[str]) -> list[str]:
        paths = [PurePosixPath(file) for file in files]
        tops = {PurePosixPath(), *(path.parent for path in paths if path.name in _MANIFESTS)}
        return [str(path) for path in paths if language_of(path.name) in _LANGUAGES and _is_own(path, tops)]


def _is_own(path: PurePosixPath, tops: set[PurePosixPath]) -> bool:
    return not _TEST_FILE.fullmatch(path.name) and not any(
        _TEST_FOLDER.fullmatch(folder.name)
        or folder.name in _LIBRARY_FOLDERS
        or (folder.name in _INSTALLED_FOLDERS and folder.parent in tops)
        for folder in path.parents
    )
