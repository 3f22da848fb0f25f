"""What an importer is given and what it returns."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.plumbing.files import parse_json

_FIRST_TAG = re.compile(r"<!--.*?(?:-->|$)|<(?:\w+:)?([A-Za-z][\w.-]*)", re.DOTALL)


@dataclass(frozen=True)
class Document:
    """A report's text, parsed once however many importers look at it."""

    origin: str
    text: str
    beside: Mapping[str, str] = field(default_factory=dict)
    """Of a report in an archive: the other files there that belong to it, by name."""

    @cached_property
    def first_character(self) -> str:
        return self.text[:4096].lstrip()[:1]

    @property
    def opening(self) -> str:
        """What a refusal shows of it. A banner or a code fence shows here."""
        if self.fields or self.root_tag:
            keys = ", ".join(repr(key[:30]) for key in list(self.fields)[:6])
            return f" Its keys are {keys}." if keys else f" It is XML that starts with <{self.root_tag}>."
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

    @cached_property
    def root_tag(self) -> str | None:
        """The name of an XML text's outermost element, found without parsing it."""
        if self.first_character != "<":
            return None
        return next((tag[1] for tag in _FIRST_TAG.finditer(self.text[:65536]) if tag[1]), None)

    @cached_property
    def xml(self) -> Element:
        """With no namespaces in its tags: makers change them from one version to the next."""
        try:
            root: Element = fromstring(self.text.lstrip())
        except ParseError as error:
            raise ValueError(f"it is not valid XML, or is cut off ({error})") from error
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return root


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
    run: dict[str, Any] = field(default_factory=dict)
    """What it says of the run behind it, under the keys of a `.metrics.json` file."""
    notes: list[str] = field(default_factory=list)
    parts: list["Report"] = field(default_factory=list)
    """The separate runs, when one file holds the findings of several. Each is scored alone."""

    def add(self, finding: Finding, *, is_suppressed: bool = False) -> None:
        if is_suppressed:
            self.suppressed += 1
        else:
            self.findings.append(finding)

    def check_listed(self, listed: int, total: int | None) -> None:
        """One page of an API's answer would otherwise read as a tool that missed the rest."""
        if int(total or 0) > listed:
            reason = f"the report lists {listed} of {total} results; join all its pages into one file"
            self.problems.append(Unit(WHOLE_RUN, "truncated", reason))


WHOLE_RUN = "(whole run)"
UNNAMED = "unnamed"
"""The tool of a report that shows neither who wrote it nor a format."""


class Importer(ABC):
    name: ClassVar[str]

    @abstractmethod
    def recognises(self, document: Document) -> bool:
        """True for this format and no other, also when the report holds no findings."""

    @abstractmethod
    def read(self, document: Document) -> Report:
        """A missing key or a wrong type needs no handling here: the caller names it to the user."""
