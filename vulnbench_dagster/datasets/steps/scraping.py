"""The first step: from the platforms to datasets/scraped-DATE.json."""

from collections import Counter
from datetime import date
from pathlib import Path

from pydantic import Field

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.audit_sets import Project, dump
from vulnbench_dagster.datasets.options import DatasetOptions
from vulnbench_dagster.datasets.steps.base import Step, Summary
from vulnbench_dagster.plumbing.extras import need
from vulnbench_dagster.plumbing.files import check_writable, write_atomically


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
        _need_parsers()
        from vulnbench_dagster.datasets.scrape import chosen_platforms

        chosen_platforms(self._options(workspace))
        check_writable(self.output and workspace.root / self.output)

    def run(self, workspace: Workspace, progress: Progress) -> Summary:
        _need_parsers()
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


def _tally(project: Project) -> str:
    counts = Counter(found.severity for found in project.vulnerabilities)
    return ", ".join(f"{count} {severity}" for severity, count in counts.items()) or "none"


def _need_parsers() -> None:
    for module in ("pypdf", "selectolax"):
        need(module, "audits", "Reading audit sites")
