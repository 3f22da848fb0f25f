"""A pair as a file or a benchmark declares it."""

import re
from datetime import date
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.importers.fields import typed_cwes

Commit = Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{7,40}$", to_lower=True)]


class UnusablePair(VulnbenchError):
    """Costs this pair and no other."""

    kind = "unusable"


class NoSourceChanged(UnusablePair):
    kind = "no source changed"


class BadLocation(UnusablePair):
    """The pair's own declaration is wrong."""


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _cwes(value: object) -> list[int]:
    return list(dict.fromkeys(cwe for each in _listed(value) for cwe in typed_cwes(str(each))))


Cwes = Annotated[tuple[int, ...], BeforeValidator(_cwes)]


class Pair(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    id: str = Field(pattern=r"^\w[\w.+-]{0,99}$")
    repository: str = Field(min_length=1)
    vulnerable: Commit
    fixed: Annotated[tuple[Commit, ...], BeforeValidator(_listed), Field(min_length=1)]
    """Of a fix in several commits, the newest is the fixed side."""
    cwes: Cwes = ()
    locations: tuple[str, ...] = ()
    methods: tuple[Annotated[str, StringConstraints(pattern=r"^.+:[^:]*\.[^:]*$")], ...] = ()
    """Those that the fix changed, each as `file:Class.method`."""
    published: date | None = None

    @property
    def address(self) -> str:
        return address_of(self.repository)

    @property
    def repository_name(self) -> str:
        return without_login(self.address)


def is_remote(repository: str) -> bool:
    return bool(re.match(r"\w+(://|@)", repository))


def address_of(repository: str) -> str:
    """One spelling for each repository."""
    is_web = repository.startswith(("https://", "http://"))
    return repository.rstrip("/").removesuffix(".git") if is_web else repository


def without_login(address: str) -> str:
    """Safe to store: an address may hold a token."""
    return re.sub(r"^\w+://([^/]*@)?", "", address)
