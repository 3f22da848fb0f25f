"""The three steps that build a data set. Each is one asset and one command; files carry their results."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vulnbench_dagster.core import markdown
from vulnbench_dagster.core.errors import BadInput, VulnbenchError, explain
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.files import check_writable, write_atomically
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.audit_sets import Project, dump, read_entries, read_projects, select
from vulnbench_dagster.corpora.declaring import declare
from vulnbench_dagster.datasets.curate import curate, curated
from vulnbench_dagster.datasets.options import DatasetOptions
from vulnbench_dagster.datasets.sources import Fetched, Sources, register, target_name


@dataclass(frozen=True)
class Summary:
    headline: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    problems: dict[str, str] = field(default_factory=dict)
    """What could not be done, and why. The rest stands."""


class Step(BaseModel, ABC):
    """Its fields are the asset's configuration. A relative path starts from the workspace."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)
    makes: ClassVar[str]

    @classmethod
    def of(cls, values: dict[str, object]) -> Self:
        try:
            return cls.model_validate({name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise BadInput(f"Bad value for {explain(error)}.") from None

    @abstractmethod
    def check(self, workspace: Workspace) -> None:
        """Raise `BadInput` for whatever can be refused before the work."""

    @abstractmethod
    def run(self, workspace: Workspace, progress: Progress) -> Summary: ...


class Scraping(Step):
    """The findings of published audits, read from the platforms' reports."""

    makes = "scraped"
    platforms: tuple[str, ...] | None = None
    """Platforms to scrape; by default those of resources/datasets.toml, else all."""
    months: int | None = None
    """How far back to go."""
    until: date | None = Field(None, ge=date(2000, 1, 1))
    """The period's last day, as YYYY-MM-DD; by default today."""
    offline: bool = False
    """Read only the pages that earlier scrapes saved."""
    output: Path | None = None
    """By default datasets/scraped-DATE.json."""

    def check(self, workspace: Workspace) -> None:
        from vulnbench_dagster.datasets.scrape import chosen_platforms

        chosen_platforms(self._options(workspace))
        check_writable(self.output and workspace.root / self.output)

    def run(self, workspace: Workspace, progress: Progress) -> Summary:
        # The HTTP client and the parsers are slow to import, and every run loads this module.
        from vulnbench_dagster.datasets.pages import Pages
        from vulnbench_dagster.datasets.scrape import scrape

        options, until = self._options(workspace), self.until or now().date()
        pages = Pages(workspace.folder("pages"), options, offline=self.offline)
        result = scrape(options, pages, until, progress)
        if result.errors and not result.projects:
            reasons = "".join(f"\n{url}: {reason}" for url, reason in result.errors.items())
            raise VulnbenchError(f"No report could be read, so no data set was written.{reasons}")
        output = workspace.root / (self.output or f"datasets/scraped-{until}.json")
        write_atomically(output, dump(result.as_json()))
        return Summary(
            f"Wrote {len(result.projects)} projects of {result.start} to {until} to {output}. "
            f"It also lists {len(result.left_out)} reports that were left out, with the reasons.",
            ("Project", "Date", "Findings"),
            [(each.project_id, str(each.contest_date), _tally(each)) for each in result.projects],
            result.errors,
        )

    def _options(self, workspace: Workspace) -> DatasetOptions:
        return DatasetOptions.of(workspace, platforms=self.platforms, months=self.months)


class Curating(Step):
    """The scraped projects that have enough findings and a repository that answers."""

    makes = "curated"
    input: Path | None = None
    """By default the newest datasets/scraped-*.json."""
    output: Path | None = None
    """By default datasets/curated-DATE.json. The reasons go into a .md file beside it."""
    min_vulnerabilities: int | None = None
    """Fewest findings that a project may have."""
    min_high_critical: int | None = None
    """Fewest high or critical findings."""

    def check(self, workspace: Workspace) -> None:
        self._options(workspace)
        scraped, output, report = self._files(workspace)
        if not read_entries(scraped):
            raise BadInput(f"{scraped} holds no project.")
        if len({scraped.resolve(), output.resolve(), report.resolve()}) < 3:
            raise BadInput(f"The input, {output} and its report {report.name} must be three files.")
        check_writable(output)
        check_writable(report)

    def run(self, workspace: Workspace, progress: Progress) -> Summary:
        scraped, output, report = self._files(workspace)
        decisions = curate(read_entries(scraped), self._options(workspace), progress)
        kept = curated(decisions)
        columns = ("Project", "Decision", "Reason")
        rows: list[tuple[str, ...]] = [
            (each.project_id, "kept" if each.kept else "dropped", each.reason) for each in decisions
        ]
        title = f"# Curation of {markdown.text(scraped.name)}"
        write_atomically(report, f"{title}\n\n{markdown.table(columns, rows)}\n")
        if not kept:  # as when the network is down; an earlier data set of this name stays
            raise VulnbenchError(
                f"All {len(rows)} projects were dropped, so no data set was written. {report} says why."
            )
        write_atomically(output, dump(kept))
        return Summary(f"Wrote {len(kept)} of {len(rows)} projects to {output}.", columns, rows)

    def _options(self, workspace: Workspace) -> DatasetOptions:
        limits = self.model_dump(include={"min_vulnerabilities", "min_high_critical"})
        return DatasetOptions.of(workspace, **limits)

    def _files(self, workspace: Workspace) -> tuple[Path, Path, Path]:
        scraped = _data_set(workspace, self.input, "scraped")
        usual = f"datasets/curated-{scraped.stem.removeprefix('scraped-')}.json"
        output = workspace.root / (self.output or usual)
        return scraped, output, output.with_suffix(".md")


class CheckingOut(Step):
    """Each project's code at the commit that was audited. Each project becomes a target."""

    makes = "sources"
    dataset: Path | None = None
    """By default the newest datasets/curated-*.json."""
    project: tuple[str, ...] = ()
    """Projects to take, each by its id or a part of it; by default all."""
    output: Path = Path("sources")
    """The folder that gets one folder for each project."""
    local: Path | None = None
    """A clone, or a folder of clones, to fetch from in place of the network."""
    update: bool = False
    """Move unpinned code bases to their branch's newest commit."""
    declare: bool | None = None
    """Also add the projects to partitions/targets.toml, so that backfills and automation run them."""
    include: tuple[str, ...] = ()
    """Globs. Detectors examine only the files that match one."""
    exclude: tuple[str, ...] = ()
    """Globs of files that detectors do not examine."""

    def check(self, workspace: Workspace) -> None:
        DatasetOptions.of(workspace)
        sources = self._sources(workspace)
        sources.check(self._projects(workspace)[1])
        check_writable(sources.record)

    def run(self, workspace: Workspace, progress: Progress) -> Summary:
        sources, (data_set, projects) = self._sources(workspace), self._projects(workspace)
        with workspace.lock("sources"):
            fetched = sources.fetch(projects, progress)
        errors = {name: [each.error for each in fetched[name] if each.error] for name in fetched}
        problems = {name: " ".join(reasons) for name, reasons in errors.items() if reasons}
        headline = (
            f"{len(fetched) - len(problems)} of {len(fetched)} projects are checked out in {sources.folder}."
        )
        globs = {name: list(given) for name in ("include", "exclude") if (given := getattr(self, name))}
        declares = DatasetOptions.of(workspace, declare=self.declare).declare
        for project in projects:
            name, settings = target_name(project), sources.settings(project, data_set) | globs
            # Also without its code, since a report on it can still be scored.
            register(workspace, name, settings)
            try:
                if declares and name not in problems:
                    declare(workspace, name, settings)
            except BadInput as error:
                problems[name] = str(error)
        return Summary(
            headline,
            ("Target", "Repository", "Commit", "State"),
            [
                (name, each.repo_url, (each.commit or "")[:12], _state(each))
                for name in fetched
                for each in fetched[name]
            ],
            problems,
        )

    def _sources(self, workspace: Workspace) -> Sources:
        local = self.local and workspace.root / self.local
        return Sources((workspace.root / self.output).resolve(), local, self.update)

    def _projects(self, workspace: Workspace) -> tuple[Path, list[Project]]:
        data_set = _data_set(workspace, self.dataset, "curated").resolve()
        if not (projects := read_projects(data_set)):
            raise BadInput(f"{data_set} holds no project.")
        return data_set, select(projects, self.project)


def _data_set(workspace: Workspace, named: Path | None, stage: str) -> Path:
    if named:
        return workspace.root / named
    if not (found := list(workspace.root.glob(f"datasets/{stage}-*.json"))):
        raise BadInput(f"Name a data set file: {workspace.root} has no datasets/{stage}-*.json.")
    return max(found, key=lambda path: (path.stat().st_mtime, path.name))


def _tally(project: Project) -> str:
    counts = Counter(found.severity for found in project.vulnerabilities)
    return ", ".join(f"{count} {severity}" for severity, count in counts.items()) or "none"


def _state(fetched: Fetched) -> str:
    if fetched.error:
        return "failed"
    return "pinned" if fetched.pinned else f"unpinned ({fetched.asked_for or 'no commit given'})"
