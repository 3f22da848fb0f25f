"""Asks providers for their models, and tells releases from the back catalog."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from vulnbench_dagster.automation.config import Automation
from vulnbench_dagster.automation.releases import Release, changing_releases, read_releases
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.plumbing.secrets import redact
from vulnbench_dagster.providers import find_model, listed_models, providers


@dataclass
class Discovery:
    listed: dict[str, dict[str, str]] = field(default_factory=dict)
    """By provider, for those that answered: the digest of each model spec."""
    releases: dict[str, str] = field(default_factory=dict)
    """Digests, by model spec."""
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    is_news: bool = False
    """Whether there is anything to record."""


def discover(workspace: Workspace, config: Automation, keys: Mapping[str, str]) -> Discovery:
    """Changes nothing. A provider that cannot be reached is reported, and the others are still asked."""
    watched = [
        each for each in providers(workspace) if any(p.startswith(f"{each}:") for p in config.patterns)
    ]
    before, declared, found = read_releases(workspace).listed, declared_models(workspace), Discovery()
    with ThreadPoolExecutor() as pool:
        listings = {prefix: pool.submit(_list, workspace, prefix, keys) for prefix in watched}
    for prefix, listing in listings.items():
        if error := listing.exception():
            found.failures.append(redact(f"{prefix} did not list its models: {error}"))
            continue
        found.listed[prefix] = listed = listing.result()
        if prefix not in before:
            found.is_news = True
            found.notes.append(f"{prefix} lists {len(listed)} models. Only later ones count as releases.")
            continue
        changed = {spec: digest for spec, digest in listed.items() if before[prefix].get(spec) != digest}
        wanted = {}
        for spec, digest in changed.items():
            # Ollama lists `name` as `name:latest`.
            names = (spec.removesuffix(":latest"), spec)
            known = [name for name in names if name in declared]
            if known or any(fnmatchcase(name, pattern) for name in names for pattern in config.patterns):
                wanted[(known or names)[0]] = digest
        found.is_news |= bool(changed)
        if len(wanted) > config.most_releases:
            found.notes.append(
                f"{prefix} lists {len(wanted)} new models at once, more than most_releases, so none is run. "
                f"Choose with `vulnbench models add`: {', '.join(wanted)}."
            )
        else:
            found.releases |= wanted
    return found


def record(workspace: Workspace, found: Discovery) -> None:
    with changing_releases(workspace) as releases:
        for prefix, listed in found.listed.items():
            releases.listed[prefix] = releases.listed.get(prefix, {}) | listed
        releases.found |= {spec: Release(digest=digest) for spec, digest in found.releases.items()}


def _list(workspace: Workspace, prefix: str, keys: Mapping[str, str]) -> dict[str, str]:
    specs = {f"{prefix}:{name}": digest for name, digest in listed_models(workspace, prefix, keys).items()}
    return {spec: digest for spec, digest in specs.items() if _is_usable(workspace, spec)}


def _is_usable(workspace: Workspace, spec: str) -> bool:
    try:
        return bool(find_model(workspace, spec))
    except BadInput:
        return False
