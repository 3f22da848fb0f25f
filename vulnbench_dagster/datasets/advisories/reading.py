"""Reads OSV advisories (https://ossf.github.io/osv-schema/), in JSON or YAML."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.corpora.pairs.declared import address_of
from vulnbench_dagster.plumbing.files import read_text

_SUFFIXES = (".json", ".yaml", ".yml")
_COMMIT_PAGE = re.compile(
    r"(https://[^\s?#]+?)(?:/-)?/commits?/([0-9a-f]{7,40})(?:\.patch|\.diff)?/?(?:[?#].*)?", re.IGNORECASE
)
_PULL_REQUEST = re.compile(r"/pull/\d+$")

Fix = tuple[str, str]
"""A repository and a commit."""


@dataclass(frozen=True)
class Advisory:
    id: str
    aliases: frozenset[str]
    """With its own id."""
    packages: frozenset[tuple[str, str]]
    """Each as its ecosystem and its name, in lower case."""
    cwes: tuple[int, ...]
    published: date | None
    is_withdrawn: bool
    fixes: tuple[Fix, ...]

    @property
    def pair_id(self) -> str:
        return self.id.replace(":", "-")


def advisory_files(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    found = (path for path in place.rglob("*") if path.suffix.lower() in _SUFFIXES and path.is_file())
    return sorted(path for path in found if "/." not in f"/{path.relative_to(place).as_posix()}")


def read_advisory(path: Path) -> Advisory | None:
    """None for a file of another kind. Raises `BadInput`."""
    import yaml

    text = read_text(path)
    try:
        # The base loader keeps a commit of only digits as text.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        record = json.loads(text) if path.suffix.lower() == ".json" else yaml.load(text, loader)
        if not (isinstance(record, dict) and "id" in record and record.keys() & {"affected", "modified"}):
            return None
        return _advisory(record)
    except (yaml.YAMLError, ValueError, AttributeError, LookupError, TypeError, RecursionError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise BadInput(f"{path} is no well-formed advisory: {problem}.") from None


def _advisory(record: Mapping[str, Any]) -> Advisory:
    affected, more = record.get("affected") or (), record.get("database_specific") or {}
    packages = [each["package"] for each in affected if each.get("package")]
    # A database may take up a bug years after it became public.
    days = [_day(each) for each in (record.get("published"), more.get("nvd_published_at"))]
    cwes = re.findall(r"CWE-(\d+)", str(more.get("cwe_ids", "")))
    return Advisory(
        id=str(record["id"]),
        aliases=frozenset({str(record["id"]), *(record.get("aliases") or ())}),
        packages=frozenset((_name(each.get("ecosystem")), _name(each.get("name"))) for each in packages),
        cwes=tuple(dict.fromkeys(map(int, cwes))),
        published=min(filter(None, days), default=None),
        is_withdrawn=bool(_day(record.get("withdrawn"))),
        fixes=_fixes(record),
    )


def _name(value: str | None) -> str:
    return (value or "").strip().lower()


def _day(value: str | None) -> date | None:
    """In UTC."""
    if not value or value in ("null", "~"):
        return None
    moment = datetime.fromisoformat(value)
    return (moment.astimezone(UTC) if moment.tzinfo else moment).date()


def _fixes(record: Mapping[str, Any]) -> tuple[Fix, ...]:
    """From the best source that names any. The end of a range is often only the commit of a release."""
    ranges = (
        (address_of(each["repo"]), event["fixed"].lower())
        for affected in record.get("affected") or ()
        for each in affected.get("ranges") or ()
        if each["type"] == "GIT"
        for event in each["events"]
        if "fixed" in event
    )
    for source in (_linked(record, "FIX"), ranges, _linked(record, "WEB")):
        if found := tuple(dict.fromkeys(source)):
            return found
    return ()


def _linked(record: Mapping[str, Any], kind: str) -> Iterator[Fix]:
    """A commit within a pull request counts only when no merged one is named."""
    links = (each["url"] for each in record.get("references") or () if each.get("type") == kind)
    pages = [page for link in links if (page := _COMMIT_PAGE.fullmatch(link))]
    for page in [each for each in pages if not _PULL_REQUEST.search(each[1])] or pages:
        yield address_of(_PULL_REQUEST.sub("", page[1])), page[2].lower()
