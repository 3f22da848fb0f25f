"""What an importer is given and what it returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.plumbing.files import parse_json


@dataclass(frozen=True)
class Document:
    """A report's text, parsed once however many importers look at it."""

    origin: str
    text: str

    @cached_property
    def first_character(self) -> str:
        return self.text[:4096].lstrip()[:1]

    @property
    def opening(self) -> str:
        """For the refusal of a text that is no JSON: a banner or a code fence shows here."""
        line = self.text[:4096].lstrip().partition("\n")[0][:60]
        return f" It starts with {line!r}." if line and self.json is None else ""

    @cached_property
    def json(self) -> Any:
        """None when the text does not start as JSON does."""
        return parse_json(self.text, self.origin) if self.first_character in ("{", "[") else None

    @property
    def fields(self) -> dict[str, Any]:
        """The top-level JSON object; empty for anything else."""
        return self.json if isinstance(self.json, dict) else {}


@dataclass(kw_only=True)
class Report:
    tool: str
    """In lower case."""
    findings: list[Finding]
    is_anonymous: bool = False
    """`tool` names only the format, which any tool may write."""
    is_mock: bool = False
    """The findings are those of the built-in stand-in, and of no real model."""
    version: str | None = None
    scanned: tuple[str, ...] | None = None
    """The files that the tool says it examined. None when it does not say."""
    is_sample: bool = False
    """A dynamic scan was limited to the pages in `scanned`, so only their cases are scored."""
    problems: list[Unit] = field(default_factory=list)
    """What the tool says it could not finish. One named `WHOLE_RUN` concerns no single file."""
    suppressed: int = 0
    """Results that the report itself marks as suppressed. They are left out of `findings`."""
    project: str | None = None
    """The app or project that the report says it is about."""
    notes: list[str] = field(default_factory=list)
    parts: list["Report"] = field(default_factory=list)
    """The separate runs, when one file holds the findings of several. Each is scored alone."""


WHOLE_RUN = "(whole run)"


class Importer(ABC):
    name: ClassVar[str]

    @abstractmethod
    def recognises(self, document: Document) -> bool:
        """True for this format and no other, also when the report holds no findings."""

    @abstractmethod
    def read(self, document: Document) -> Report:
        """A missing key or a wrong type needs no handling here: the caller names it to the user."""
