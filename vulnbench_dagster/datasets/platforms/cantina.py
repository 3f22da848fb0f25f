"""Cantina: a portfolio in the page's scripts, and one HTML report each."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from vulnbench_dagster.datasets.platforms.base import (
    GITHUB_REPOSITORY,
    Audit,
    Contest,
    Issue,
    LayoutChanged,
    NoFindingsShown,
    Platform,
    check_counts,
    embedded_objects,
    one_line,
    paragraphs,
    require,
    streamed_data,
)

_SEVERITY = r"(Critical|High|Medium|Low|Informational|Gas)(?: Risk| Optimizations?)?"
_TALLY = re.compile(rf"{_SEVERITY} (\d+) findings? \d+ fixed \d+ acknowledged")
_AUDITED = re.compile(rf"({GITHUB_REPOSITORY})/? on commit(?: hash)? ([0-9a-f]{{7,40}})\b")


class Cantina(Platform):
    name = "cantina"
    index = "https://cantina.xyz/portfolio"

    def contests(self, page: bytes, url: str) -> list[Contest]:
        # Its cards show one tab of the portfolio, without the competitions.
        entries = embedded_objects(streamed_data(page), r'\{"id":"[\w-]+","client"')
        return [_contest(entry, url) for entry in entries]

    def audit(self, page: bytes, contest: Contest) -> Audit:
        document = _parse(page)
        heading = next((node for node in document.css("h2") if node.text().strip() == "Findings"), None)
        section = require(heading and heading.parent, "section of findings")
        text = one_line(section.text(separator=" ")).removeprefix("Findings")
        stated = {word.lower(): int(count) for word, count in _TALLY.findall(text)}
        if not stated:
            raise LayoutChanged("the page does not count its findings")
        if not _TALLY.sub("", text).strip():
            raise NoFindingsShown("the page only counts its findings; their text is in a PDF")
        issues = list(_issues(section))
        check_counts(stated, issues)
        return Audit(_repositories(document), [issue for issue in issues if issue.severity != "gas"])


def _parse(page: bytes) -> LexborHTMLParser:
    document = LexborHTMLParser(page)
    document.strip_tags(["style", "script"])
    # A formula is there three times: as TeX, as MathML and as glyphs.
    for formula in document.css(".katex"):
        if source := formula.css_first("annotation"):
            formula.replace_with(source.text())
    return document


def _contest(entry: dict[str, Any], index: str) -> Contest:
    day = entry["timeline"]["start"]
    return Contest(
        key=entry["id"],
        name=one_line(entry["title"]),
        url=urljoin(index, f"/portfolio/{quote(entry['id'], safe='')}"),
        held=datetime.strptime(day, "%d %B %Y").date() if day else None,
    )


def _issues(section: LexborNode) -> Iterator[Issue]:
    # By position, since a finding's own text has headings of every level.
    for heading in section.css("section > div > h3:not(.markdown-body h3)"):
        severity = re.match(_SEVERITY, heading.text().strip())
        if not severity:
            raise LayoutChanged(f"{heading.text()!r} is no severity that we know")
        group = require(heading.parent and heading.parent.parent, "list of findings")
        for finding in group.css("ol > li > section"):
            title = require(finding.css_first("h4"), "title on a finding")
            body = require(finding.css_first(".markdown-body"), "text in a finding")
            yield Issue(severity[1].lower(), one_line(title.text()), paragraphs(list(body.iter())))


def _repositories(document: LexborHTMLParser) -> dict[str, str]:
    summary = require(document.css_first('meta[name="description"]'), "description")
    listed = [
        repository[0]
        for term in document.css("dt")
        if term.text().strip() == "Repositories" and term.parent
        for link in term.parent.css("a[href]")
        if (repository := re.match(GITHUB_REPOSITORY, link.attributes["href"] or ""))
    ]
    return dict.fromkeys(listed, "") | dict(_AUDITED.findall(summary.attributes["content"] or ""))
