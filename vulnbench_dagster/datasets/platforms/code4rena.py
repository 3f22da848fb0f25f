"""Code4rena: a list of contests in the page's scripts, and one HTML report each."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from vulnbench_dagster.datasets.platforms.base import (
    GITHUB_REPOSITORY,
    Audit,
    Contest,
    Issue,
    LayoutChanged,
    Platform,
    check_counts,
    embedded_objects,
    one_line,
    paragraphs,
    require,
)

_CHUNK = re.compile(r"self\.__next_f\.push\((\[1,.*\])\)", re.DOTALL)
_DATE = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)")
_SECTION = re.compile(r"(High|Medium|Low) Risk\b")
_FINDING = re.compile(r"\[(?:([A-Z]{1,3})-?)?\d+\]:?\s*(.+)")
_STATED = re.compile(r"(\d+) received a risk rating in the category of (HIGH|MEDIUM)")
_LINK = re.compile(rf"({GITHUB_REPOSITORY})(?:/(?:blob|tree|commit)/([0-9a-f]{{7,40}})(?![\w-]))?")
_NON_CRITICAL = ("N", "NC", "I")


class Code4rena(Platform):
    name = "code4rena"
    index = "https://code4rena.com/reports"

    def contests(self, page: bytes, url: str) -> list[Contest]:
        chunks = (_CHUNK.fullmatch(script.text()) for script in LexborHTMLParser(page).css("script"))
        data = "".join(json.loads(chunk[1])[1] for chunk in chunks if chunk)
        # Each contest is there twice, once with references in place of its parts. One with
        # an `alt_url` has no report page, only a PDF on another site.
        return [
            _contest(entry, url)
            for entry in embedded_objects(data, r'\{"alt_url"')
            if isinstance(entry["contest_data"], dict) and not entry["alt_url"]
        ]

    def audit(self, page: bytes, contest: Contest) -> Audit:
        report = require(LexborHTMLParser(page).css_first(".report-contents"), "report")
        issues: list[Issue] = []
        cited: list[tuple[str, str]] = []
        scope: list[tuple[str, str]] = []
        # Only these sections: a mitigation review repeats the ids, and links to the fixed code.
        for heading, blocks in _sections(list(report.iter()), "h1"):
            if heading == "Scope":
                scope = _links(blocks)
            elif section := _SECTION.match(heading):
                issues += _issues(heading, section[1].lower(), blocks)
                cited += _links(blocks)
        if not issues:
            raise LayoutChanged("the report has no section of findings")
        if not scope:
            raise LayoutChanged("the report's scope links to no repository")
        check_counts({word.lower(): int(count) for count, word in _STATED.findall(report.text())}, issues)
        return Audit(_audited(scope[0], cited, contest.key), issues)


def _contest(entry: dict[str, Any], index: str) -> Contest:
    reported = _DATE.search(entry["date"] or "")
    return Contest(
        key=entry["slug"],
        name=entry["title"],
        url=f"{index.rstrip('/')}/{quote(entry['slug'], safe='')}",
        held=date.fromisoformat(entry["contest_data"]["start_time"][:10]),
        reported=date(*map(int, reported.groups())) if reported else None,
    )


def _sections(blocks: list[LexborNode], tag: str) -> Iterator[tuple[str, list[LexborNode]]]:
    """Each heading of one level, with what follows it."""
    starts = [place for place, block in enumerate(blocks) if block.tag == tag]
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        yield one_line(blocks[start].text()), blocks[start + 1 : end]


def _issues(heading: str, severity: str, blocks: list[LexborNode]) -> list[Issue]:
    found: list[tuple[re.Match[str], list[LexborNode]]] = []
    for block in blocks:
        if block.tag in ("h2", "h3") and (title := _FINDING.fullmatch(one_line(block.text()))):
            found.append((title, []))
        elif found:
            found[-1][1].append(block)
    stated = re.search(r"\((\d+)\)$", heading)
    if len(found) != int(stated[1]) if stated else not found:
        raise LayoutChanged(f"we read {len(found)} findings under {heading!r}")
    return [
        Issue("informational" if title[1] in _NON_CRITICAL else severity, title[2], paragraphs(body))
        for title, body in found
    ]


def _links(blocks: list[LexborNode]) -> list[tuple[str, str]]:
    """The repository and the commit, or "", of each link into GitHub."""
    links = (_LINK.match(a.attributes["href"] or "") for block in blocks for a in block.css("a[href]"))
    return [(link[1], link[2] or "") for link in links if link]


def _audited(scope: tuple[str, str], cited: list[tuple[str, str]], slug: str) -> dict[str, str]:
    """The repository in scope, at the commit that the findings cite most; the first of them in a tie."""
    repository, commit = scope
    # The scope may give a repository's working name, and the findings its final one.
    renamed = f"{repository.rpartition('/')[0]}/{slug}"
    citations = Counter(url for url, _ in cited)
    if citations[renamed] and not citations[repository]:
        repository = renamed
    commits = Counter(at for url, at in cited if url == repository and at)
    return {repository: commit or max(commits, key=commits.__getitem__, default="")}
