"""What a platform's parser is given and what it returns. Parsers fetch nothing."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar

from selectolax.lexbor import LexborHTMLParser, LexborNode

from vulnbench_dagster.core.errors import VulnbenchError

GITHUB_REPOSITORY = r"https://github\.com/[\w.-]+/[\w.-]*\w"
_CHUNK = re.compile(r"self\.__next_f\.push\((\[1,.*\])\)", re.DOTALL)


class LayoutChanged(VulnbenchError):
    """The page is not what the parser knows. It never becomes an empty project."""


class NoFindingsShown(VulnbenchError):
    """The page is understood, and the platform keeps the findings' text elsewhere."""


@dataclass(frozen=True)
class Contest:
    key: str
    """The platform's own name for it. It leads the id of each finding."""
    name: str
    url: str
    held: date | None
    reported: date | None = None
    is_outline: bool = False
    """The list gives only its month. Its name and dates are in its report, which may not exist."""


@dataclass(frozen=True)
class Issue:
    severity: str
    title: str
    description: str


@dataclass(frozen=True)
class Audit:
    repositories: Mapping[str, str]
    """Each repository in scope, and the commit that was audited or ""."""
    issues: Sequence[Issue]
    contest: Contest | None = None
    """In place of one that was an outline."""


class Platform(ABC):
    name: ClassVar[str]
    index: ClassVar[str]
    """The address of its list of reports."""
    notice: ClassVar[str | None] = None
    """What whoever scrapes it must know."""

    def next_page(self, page: bytes, url: str) -> str | None:
        """Where its list goes on."""
        return None

    @abstractmethod
    def contests(self, page: bytes, url: str) -> list[Contest]:
        """A missing key or a wrong type needs no handling here: the caller reports a changed layout."""

    @abstractmethod
    def audit(self, page: bytes, contest: Contest) -> Audit: ...


def check_counts(stated: Mapping[str, int], issues: Sequence[Issue]) -> None:
    """Reports count their own findings, which shows whether we read them all."""
    read = Counter(issue.severity for issue in issues)
    for severity, count in stated.items():
        if read[severity] != count:
            raise LayoutChanged(
                f"the report counts {count} {severity} findings, and we read {read[severity]}"
            )


def require(node: LexborNode | None, what: str) -> LexborNode:
    if node is None:
        raise LayoutChanged(f"the page has no {what}")
    return node


def one_line(text: str) -> str:
    return " ".join(text.split())


def paragraphs(blocks: Sequence[LexborNode]) -> str:
    return "\n\n".join(filter(None, (block.text().strip() for block in blocks)))


def streamed_data(page: bytes) -> str:
    """What a Next.js page carries in its scripts, which cut it anywhere."""
    chunks = (_CHUNK.fullmatch(script.text()) for script in LexborHTMLParser(page).css("script"))
    return "".join(json.loads(chunk[1])[1] for chunk in chunks if chunk)


def embedded_objects(text: str, start: str) -> Iterator[Any]:
    """Each JSON object in a script that begins where the pattern `start` does."""
    decoder = json.JSONDecoder()
    return (decoder.raw_decode(text, found.start())[0] for found in re.finditer(start, text))
