"""The `dataset` commands."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from vulnbench_dagster.api.arguments import checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.corpora.pairs.declared import is_remote
from vulnbench_dagster.datasets.steps.base import Step, Summary
from vulnbench_dagster.datasets.steps.checking_out import CheckingOut
from vulnbench_dagster.datasets.steps.curating import Curating
from vulnbench_dagster.datasets.steps.pairing import Pairing
from vulnbench_dagster.datasets.steps.scraping import Scraping
from vulnbench_dagster.store.format import check_format


@checked
def scrape_dataset(
    self: Handle,
    *,
    platforms: Names | None = None,
    months: int | None = None,
    until: date | None = None,
    offline: bool = False,
    output: Place | None = None,
) -> Summary:
    """Read the findings of published audits."""
    period = {"months": months, "until": until}
    return _build(self, Scraping, platforms=platforms, offline=offline, output=path_of(output), **period)


@checked
def curate_dataset(
    self: Handle,
    input: Place | None = None,
    *,
    min_vulnerabilities: int | None = None,
    min_high_critical: int | None = None,
    output: Place | None = None,
) -> Summary:
    """Keep the projects that have enough findings and a repository that answers."""
    limits = {"min_vulnerabilities": min_vulnerabilities, "min_high_critical": min_high_critical}
    return _build(self, Curating, input=path_of(input), output=path_of(output), **limits)


@checked
def checkout_dataset(
    self: Handle,
    dataset: Place | None = None,
    *,
    project: Names | None = None,
    output: Place | None = None,
    local: Place | None = None,
    update: bool = False,
    declare: bool | None = None,
    include: Names | None = None,
    exclude: Names | None = None,
) -> Summary:
    """Fetch each project's code at the audited commit, and make the project a target."""
    places = {"dataset": path_of(dataset), "output": path_of(output), "local": path_of(local)}
    choice = {"project": project, "include": include, "exclude": exclude}
    return _build(self, CheckingOut, update=update, declare=declare, **places, **choice)


@checked
def pairs_dataset(
    self: Handle,
    name: str | None = None,
    *,
    advisories: Place | None = None,
    ecosystems: Names | None = None,
    packages: Names | None = None,
    cwes: Sequence[int | str] | None = None,
    since: date | None = None,
    until: date | None = None,
    max_files: int | None = None,
    max_lines: int | None = None,
) -> Summary:
    """Build a target of pairs from OSV advisories, or bring it up to date."""
    if advisories and not is_remote(str(advisories)):
        advisories = Path(advisories).expanduser().resolve()
    return _build(
        self,
        Pairing,
        name=name,
        advisories=advisories and str(advisories),
        ecosystems=ecosystems,
        packages=packages,
        cwes=cwes and list(map(str, cwes)),
        since=since,
        until=until,
        max_files=max_files,
        max_lines=max_lines,
    )


def _build(handle: Handle, kind: type[Step], **flags: object) -> Summary:
    check_format(handle.folders)
    step = kind.of(
        {name: flag.absolute() if isinstance(flag, Path) else flag for name, flag in flags.items()}
    )
    step.check(handle.folders)
    # Dagster is slow to import, and bad input needs none of it.
    from vulnbench_dagster.assets.datasets import dataset_key
    from vulnbench_dagster.launcher import launching

    key, config = dataset_key(kind), {"config": step.model_dump(mode="json", exclude_defaults=True)}
    with launching(context_of(handle)) as launcher:
        ran = launcher.materialize([key], ops={key.to_python_identifier(): config})
    ran.check()
    return ran.of(Summary)[0]
