from datetime import date
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

command = App(help="Build audit data sets in ScaBench's format, and check out their code.")

Output = Annotated[Path | None, Parameter(name=["--output", "-o"])]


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
    from vulnbench_dagster.cli.building import build
    from vulnbench_dagster.datasets.steps.scraping import Scraping

    return build(
        Scraping, plain, platforms=platforms, months=months, until=until, offline=offline, output=output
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
    from vulnbench_dagster.cli.building import build
    from vulnbench_dagster.datasets.steps.curating import Curating

    limits = {"min_vulnerabilities": min_vulnerabilities, "min_high_critical": min_high_critical}
    return build(Curating, plain, input=input, output=output, **limits)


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
    from vulnbench_dagster.cli.building import build
    from vulnbench_dagster.datasets.steps.checking_out import CheckingOut

    choice = {"dataset": dataset, "project": project, "include": include, "exclude": exclude}
    return build(CheckingOut, plain, output=output, local=local, update=update, declare=declare, **choice)
