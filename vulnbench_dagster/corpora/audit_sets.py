"""ScaBench's data set file: audited projects, each with its code bases and its findings."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from vulnbench_dagster.core.errors import BadInput, explain, unknown
from vulnbench_dagster.plumbing.files import parse_json, read_text

_MONTH_IN_ID = re.compile(r"_(20\d\d)_(0[1-9]|1[0-2])$")


class _Entry(BaseModel):
    # Keys that we do not know pass through curation unchanged.
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)


class Vulnerability(_Entry):
    finding_id: str | None = None
    severity: str | None = None
    title: str
    description: str | None = None


class Codebase(_Entry):
    codebase_id: str | None = None
    repo_url: str
    commit: str | None = None
    tree_url: str | None = None
    tarball_url: str | None = None

    @property
    def ref(self) -> str:
        return (self.commit or "").strip()

    @property
    def repository(self) -> str:
        """Its name, without the owner."""
        return self.repo_url.rstrip("/").removesuffix(".git").rpartition("/")[2]


class Project(_Entry):
    project_id: str = Field(min_length=1)
    name: str | None = None
    platform: str | None = None
    codebases: list[Codebase] = []
    vulnerabilities: list[Vulnerability]
    contest_date: date | None = None
    report_date: date | None = None
    report_url: str | None = None

    @field_validator("contest_date", "report_date", mode="before")
    @classmethod
    def _day_alone(cls, value: object) -> object:
        return value[:10] or None if isinstance(value, str) else value

    @model_validator(mode="after")
    def _distinct_findings(self) -> Self:
        if twice := _repeated(self.finding_ids()):
            raise ValueError(f"two findings have the id {twice!r}")
        return self

    def finding_ids(self) -> list[str]:
        return [found.finding_id or f"#{number}" for number, found in enumerate(self.vulnerabilities, 1)]

    @property
    def published(self) -> date | None:
        """ScaBench's own files keep no date but the month at the end of the id."""
        month = _MONTH_IN_ID.search(self.project_id)
        from_id = date(int(month[1]), int(month[2]), 1) if month else None
        return self.report_date or self.contest_date or from_id

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


def entries_of(document: object) -> list[Any]:
    """The projects of a curated list, of a scraped set, or of one project's own file."""
    entries = document.get("projects", [document]) if isinstance(document, dict) else document
    return entries if isinstance(entries, list) else [entries]


def parse_project(entry: object, where: str) -> Project:
    try:
        return Project.model_validate(entry)
    except ValidationError as error:
        raise BadInput(f"{where}: {explain(error)}.") from None


def read_entries(path: Path) -> list[Any]:
    return entries_of(parse_json(read_text(path), path))


def read_projects(path: Path) -> list[Project]:
    entries = enumerate(read_entries(path), 1)
    projects = [parse_project(entry, f"{path}, project {number}") for number, entry in entries]
    if twice := _repeated(project.project_id for project in projects):
        raise BadInput(f"{path} holds two projects with the id {twice!r}.")
    return projects


def select(projects: list[Project], wanted: Iterable[str]) -> list[Project]:
    """The projects named, each by its id or else by a part of its id or name. No name means all."""
    chosen: dict[str, Project] = {}
    for word in wanted:
        fitting = [project for project in projects if project.project_id == word] or [
            project
            for project in projects
            if word.lower() in f"{project.project_id}\n{project.name or ''}".lower()
        ]
        if not fitting:
            raise unknown("project", word, (project.project_id for project in projects))
        chosen |= {project.project_id: project for project in fitting}
    return list(chosen.values()) or projects


def dump(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
