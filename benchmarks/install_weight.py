"""A plain install, against the packages that the project is built on. Read from this environment."""

import tomllib
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from benchmarks.ratio import Ratio

BUILT_ON = "anthropic dagster dagster-docker dagster-webserver duckdb ollama polars pydantic semgrep"


def measure() -> Iterator[Ratio]:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    ours, least = _installed_by(project["dependencies"]), _installed_by(BUILT_ON.split())
    detail = " and ".join(f"{_megabytes(each):.0f} MB in {len(each)} packages" for each in (ours, least))
    name = "An install, against the packages that it is built on"
    yield Ratio(name, _megabytes(ours) / _megabytes(least), 1.35, detail=detail)


def _installed_by(requirements: Iterable[str]) -> set[str]:
    seen: set[tuple[str, str]] = set()
    left = list(map(Requirement, requirements))
    while left:
        name = canonicalize_name((wanted := left.pop()).name)
        for _, extra in (new := {(name, extra) for extra in ("", *wanted.extras)} - seen):
            needs = map(Requirement, distribution(name).requires or ())
            left += [each for each in needs if not each.marker or each.marker.evaluate({"extra": extra})]
        seen |= new
    return {name for name, _ in seen}


def _megabytes(names: Iterable[str]) -> float:
    """Without compiled bytecode, which has no size on record."""
    return sum(file.size or 0 for name in names for file in distribution(name).files or ()) / 1e6
