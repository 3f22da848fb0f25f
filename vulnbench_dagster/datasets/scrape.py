"""Turns the platforms' reports of one period into a data set. One bad page costs its own project."""

import calendar
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from vulnbench_dagster.core.errors import unknown
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.corpora.audit_sets import Codebase, Project, Vulnerability
from vulnbench_dagster.datasets.options import DatasetOptions
from vulnbench_dagster.datasets.pages import PageMissing, Pages, PageUnavailable
from vulnbench_dagster.datasets.platforms import platforms
from vulnbench_dagster.datasets.platforms.base import Audit, Contest, LayoutChanged, NoFindingsShown, Platform

_UNEXPECTED_SHAPE = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)
_MOST_LIST_PAGES = 50


@dataclass
class Scrape:
    start: date
    end: date
    projects: list[Project] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Reports that are understood and of no use, by address, with the reason."""
    errors: dict[str, str] = field(default_factory=dict)
    """Pages that could not be fetched or understood, by address, with the reason."""

    @property
    def dataset_id(self) -> str:
        return f"scabench_{self.start:%Y-%m}_to_{self.end:%Y-%m}"

    def covers(self, contest: Contest) -> bool:
        slack = timedelta(days=62 if contest.is_outline else 0)
        return bool(contest.held and self.start - slack <= contest.held <= self.end + slack)

    def as_json(self) -> dict[str, Any]:
        return {
            "dataset_id": self.dataset_id,
            "period_start": self.start.isoformat(),
            "period_end": self.end.isoformat(),
            "schema_version": "1.0.0",
            "projects": [project.as_json() for project in self.projects],
            "left_out": self.left_out,
            "errors": self.errors,
        }


def chosen_platforms(options: DatasetOptions) -> list[Platform]:
    known = platforms()
    for name in (*options.platforms, *options.sites):
        if name not in known:
            raise unknown("platform", name, known)
    return [known[name]() for name in sorted(set(options.platforms or known))]


def scrape(options: DatasetOptions, pages: Pages, until: date, progress: Progress) -> Scrape:
    result = Scrape(_months_before(until, options.months), until)
    for platform in chosen_platforms(options):
        _scrape_platform(platform, options.sites.get(platform.name, platform.index), pages, result, progress)
    return result


def _scrape_platform(
    platform: Platform, index: str, pages: Pages, result: Scrape, progress: Progress
) -> None:
    if platform.notice and index == platform.index:
        progress.say(platform.notice)
    listed: list[Contest] = []
    with _reading(index, pages, result):
        listed = list(_listed(platform, index, pages))
        if not any(contest.held for contest in listed):
            raise LayoutChanged("the page lists no report with a date")
    result.left_out |= {contest.url: "it has no date" for contest in listed if not contest.held}
    due = set(filter(result.covers, listed))
    audits: dict[Contest, Audit] = {}
    progress.start(platform.name, len(due))
    for contest in sorted(due, key=lambda contest: (contest.held, contest.key)):
        with _reading(contest.url, pages, result):
            audit = platform.audit(_report(contest, pages), contest)
            audits[audit.contest or contest] = audit
        progress.advance(platform.name)
    progress.finish(platform.name)
    # Over the whole list, so that an id does not depend on the period.
    ids = _project_ids(platform.name, [*listed, *audits])
    result.projects += [
        _project(project_id, platform.name, contest, audits[contest])
        for contest, project_id in ids.items()
        if contest in audits and result.covers(contest)
    ]


def _listed(platform: Platform, index: str, pages: Pages) -> Iterator[Contest]:
    url = index
    for _ in range(_MOST_LIST_PAGES):
        page = pages.get(url, changes=True)
        yield from platform.contests(page, url)
        if not (url := platform.next_page(page, url) or ""):
            return
    raise LayoutChanged(f"the list goes on past {_MOST_LIST_PAGES} pages")


def _report(contest: Contest, pages: Pages) -> bytes:
    try:
        return pages.get(contest.url)
    except PageMissing:
        if contest.is_outline:
            raise NoFindingsShown("no report was published there") from None
        raise


@contextmanager
def _reading(url: str, pages: Pages, result: Scrape) -> Iterator[None]:
    try:
        yield
    except NoFindingsShown as reason:
        result.left_out[url] = str(reason)
    except PageUnavailable as error:
        result.errors[url] = str(error)
    except (LayoutChanged, *_UNEXPECTED_SHAPE) as error:
        cause = error if isinstance(error, LayoutChanged) else repr(error)
        result.errors[url] = f"the layout is not understood: {cause}"
        pages.forget(url)


def _months_before(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _project_ids(platform: str, contests: list[Contest]) -> dict[Contest, str]:
    """ScaBench's form, platform_name_year_month. Of two that would share one, the later gets a mark."""
    ids: dict[Contest, str] = {}
    for contest in sorted({each for each in contests if each.held}, key=lambda each: (each.held, each.key)):
        name = re.sub(r"[^a-z0-9-]", "", re.sub("[ _]", "-", contest.name.lower()))[:100]
        month = f"{contest.reported or contest.held:%Y_%m}"
        if f"{platform}_{name}_{month}" in ids.values():
            name += f"-{fingerprint(contest.key, length=6)}"
        ids[contest] = f"{platform}_{name}_{month}"
    return ids


def _project(project_id: str, platform: str, contest: Contest, audit: Audit) -> Project:
    seen: Counter[str] = Counter()
    vulnerabilities = []
    for issue in audit.issues:
        seen[issue.severity] += 1
        finding_id = f"{contest.key}_{issue.severity[0].upper()}-{seen[issue.severity]:02}"
        vulnerabilities.append(Vulnerability(finding_id=finding_id, **vars(issue)))
    return Project(
        project_id=project_id,
        name=contest.name,
        platform=platform,
        codebases=[
            Codebase(
                codebase_id=f"{contest.name}_{commit[:6] or 'main'}",
                repo_url=url,
                commit=commit,
                tree_url=commit and f"{url}/tree/{commit}",
                tarball_url=commit and f"{url}/archive/{commit}.tar.gz",
            )
            for url, commit in audit.repositories.items()
        ],
        vulnerabilities=vulnerabilities,
        contest_date=contest.held,
        report_date=contest.reported,
        report_url=contest.url,
    )
