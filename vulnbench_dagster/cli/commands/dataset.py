from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Output
from vulnbench_dagster.cli.render.terminal import (
    finish,
    print_table,
    printable,
)

if TYPE_CHECKING:
    from vulnbench_dagster.datasets.steps.base import Summary

command = App(help="Build data sets: published audits in ScaBench's format, and real fixes from advisories.")


@command.command
def scrape(
    *,
    platforms: list[str] | None = None,
    months: int | None = None,
    until: date | None = None,
    offline: bool = False,
    output: Output = None,
    plain: bool = False,
) -> int:
    """Read the findings of published audits.

    Parameters
    ----------
    platforms
        Any of cantina, code4rena and sherlock; by default all.
    months
        How far back to go; 12 by default.
    until
        The period's last day, as YYYY-MM-DD; by default today.
    offline
        Read only the pages that earlier scrapes saved.
    output
        By default `datasets/scraped-DATE.json` in the workspace.
    plain
        No colour and no progress bars.
    """
    return _build(
        lambda workspace: workspace.scrape_dataset(
            platforms=platforms, months=months, until=until, offline=offline, output=output
        ),
        plain,
    )


@command.command
def curate(
    input: Annotated[Path | None, Parameter(name=["--input", "-i"])] = None,
    *,
    min_vulnerabilities: int | None = None,
    min_high_critical: int | None = None,
    output: Output = None,
    plain: bool = False,
) -> int:
    """Keep the projects that have enough findings and a repository that answers.

    Parameters
    ----------
    input
        A scraped data set; by default the workspace's newest.
    min_vulnerabilities
        Fewest findings that a project may have; 5 by default.
    min_high_critical
        Fewest high or critical findings; 1 by default.
    output
        By default `datasets/curated-DATE.json` in the workspace. The reasons go into a `.md` file beside it.
    plain
        No colour and no progress bars.
    """
    return _build(
        lambda workspace: workspace.curate_dataset(
            input, min_vulnerabilities=min_vulnerabilities, min_high_critical=min_high_critical, output=output
        ),
        plain,
    )


@command.command
def checkout(
    dataset: Annotated[Path | None, Parameter(name=["--dataset", "-d"])] = None,
    *,
    project: Annotated[list[str] | None, Parameter(name=["--project", "-p"])] = None,
    output: Output = None,
    local: Path | None = None,
    update: bool = False,
    declare: bool | None = None,
    include: list[str] | None = None,
    exclude: list[str] | None = None,
    plain: bool = False,
) -> int:
    """Fetch each project's code at the audited commit, and make the project a target.

    Parameters
    ----------
    dataset
        A curated data set; by default the workspace's newest.
    project
        Projects to take, each by its id or a part of it; by default all.
    output
        The folder that gets one folder for each project; by default `sources` in the workspace.
    local
        A clone, or a folder of clones, to fetch from in place of the network.
    update
        Move unpinned code bases to their branch's newest commit.
    declare
        Also add the projects to `partitions/targets.toml`, so that backfills and automation run them.
    include
        Globs. Detectors examine only the files that match one.
    exclude
        Globs of files that detectors do not examine.
    plain
        No colour and no progress bars.
    """
    return _build(
        lambda workspace: workspace.checkout_dataset(
            dataset,
            project=project,
            output=output,
            local=local,
            update=update,
            declare=declare,
            include=include,
            exclude=exclude,
        ),
        plain,
    )


@command.command
def pairs(
    name: str | None = None,
    /,
    *,
    advisories: str | None = None,
    ecosystem: list[str] | None = None,
    package: list[str] | None = None,
    cwe: list[str] | None = None,
    since: date | None = None,
    until: date | None = None,
    max_files: int | None = None,
    max_lines: int | None = None,
    plain: bool = False,
) -> int:
    """Build a target of pairs from OSV advisories, or bring it up to date.

    The flags are saved in `resources/datasets.toml`, for the next build and the weekly schedule.

    Parameters
    ----------
    name
        The target; by default every one that was built before.
    advisories
        A folder of advisories, or the address of a repository of them.
    ecosystem
        Take only these, such as PyPI or npm.
    package
        Take only these.
    cwe
        Take only advisories that name one of these.
    since
        The first day of publication to take, as YYYY-MM-DD.
    until
        The last.
    max_files
        Drop a fix that changes more source files; 10 by default.
    max_lines
        Drop a fix that adds and removes more lines of source; 300 by default.
    plain
        No colour and no progress bars.
    """
    return _build(
        lambda workspace: workspace.pairs_dataset(
            name,
            advisories=advisories,
            ecosystems=ecosystem,
            packages=package,
            cwes=cwe,
            since=since,
            until=until,
            max_files=max_files,
            max_lines=max_lines,
        ),
        plain,
    )


def _build(step: Callable[[Workspace], "Summary"], plain: bool) -> int:
    from vulnbench_dagster.cli.render.progress import opened

    with opened(plain) as workspace:
        summary = step(workspace)
    print_table(summary.columns, summary.rows, plain=plain)
    print(printable(summary.headline))
    return finish(problems=[f"{subject}: {reason}" for subject, reason in summary.problems.items()])
