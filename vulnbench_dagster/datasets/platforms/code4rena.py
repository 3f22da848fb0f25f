"""Code4rena: a Markdown report in each `-findings` repository on GitHub, or a saved copy of its site."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from typing import Any
from urllib.parse import quote

import yaml
from httpx2 import URL
from markdown_it import MarkdownIt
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
    streamed_data,
)

_FINDINGS_REPOSITORY = re.compile(r"((\d{4})-(\d\d)-(?!.*mitigation).+)-findings")
_FRONT_MATTER = re.compile(r"\s*---\s*\n(.*?)\n---", re.DOTALL)
_HELD = re.compile(r"took place (?:between|from) ([A-Z][a-z]+) (\d\d?)\b")
_DATE = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)")
_SECTION = re.compile(r"(High|Medium|Low) Risk\b")
_FINDING = re.compile(r"\[(?:([A-Z]{1,3})-?)?(\d+)\]:?\s*(.*)")
_STATED = re.compile(r"(\d+) received a risk rating in the category of (HIGH|MEDIUM)")
_LINK = re.compile(rf"({GITHUB_REPOSITORY})(?:/(?:blob|tree|commit)/([0-9a-f]{{7,40}})(?![\w-]))?")
_NON_CRITICAL = ("N", "NC", "I")


class Code4rena(Platform):
    name = "code4rena"
    index = "https://api.github.com/orgs/code-423n4/repos?sort=full_name&per_page=100"
    notice = (
        "Code4rena closed in July 2026. Its repositories on GitHub hold the reports of contests up to "
        "November 2024; later ones were only on its site."
    )

    def next_page(self, page: bytes, url: str) -> str | None:
        if not (_is_json(page) and json.loads(page)):
            return None
        address = URL(url)
        return str(address.copy_set_param("page", int(address.params.get("page", 1)) + 1))

    def contests(self, page: bytes, url: str) -> list[Contest]:
        if _is_json(page):
            return list(filter(None, map(_outline, json.loads(page))))
        # Each contest is there twice, once with references in place of its parts. One with
        # an `alt_url` has no report page, only a PDF on another site.
        return [
            _contest(entry, url)
            for entry in embedded_objects(streamed_data(page), r'\{"alt_url"')
            if isinstance(entry["contest_data"], dict) and not entry["alt_url"]
        ]

    def audit(self, page: bytes, contest: Contest) -> Audit:
        if not contest.is_outline:
            return _audit(require(LexborHTMLParser(page).css_first(".report-contents"), "report"), contest)
        text = page.decode("utf-8-sig")
        if not (front := _FRONT_MATTER.match(text)):
            raise LayoutChanged("the report has no front matter")
        # Without HTML: a tag that a finding leaves open would swallow the headings after it.
        html = MarkdownIt("js-default").render(text[front.end() :])
        audit = _audit(require(LexborHTMLParser(html).body, "report"), contest)
        return replace(audit, contest=_filled_in(contest, front[1], text))


def _is_json(page: bytes) -> bool:
    return page.lstrip().startswith(b"[")


def _outline(repository: dict[str, Any]) -> Contest | None:
    if not (name := _FINDINGS_REPOSITORY.fullmatch(repository["name"])):
        return None
    url = f"{repository['html_url']}/raw/{quote(repository['default_branch'])}/report.md"
    return Contest(name[1], name[1], url, date(int(name[2]), int(name[3]), 1), is_outline=True)


def _filled_in(outline: Contest, front_matter: str, text: str) -> Contest:
    try:
        about = yaml.load(front_matter, yaml.BaseLoader)
    except yaml.YAMLError:
        raise LayoutChanged("the report's front matter is not YAML") from None
    held = outline.held
    if held and (start := _HELD.search(text)):
        # The year is given only for the last day, which may be in the next one.
        day = datetime.strptime(f"{start[1][:3]} {start[2]} 2000", "%b %d %Y")
        held = date(held.year + round((held.month - day.month) / 12), day.month, day.day)
    return Contest(outline.key, about["title"], outline.url, held, _day(about["date"]))


def _day(text: str | None) -> date | None:
    return date(*map(int, found.groups())) if (found := _DATE.search(text or "")) else None


def _audit(report: LexborNode, contest: Contest) -> Audit:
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
    read = Counter(issue.severity for issue in issues)
    stated = {word.lower(): int(count) for count, word in _STATED.findall(report.text())}
    check_counts({severity: max(count, read[severity]) for severity, count in stated.items()}, issues)
    return Audit(_audited(scope[0], cited, contest.key), issues)


def _contest(entry: dict[str, Any], index: str) -> Contest:
    return Contest(
        key=entry["slug"],
        name=entry["title"],
        url=f"{index.rstrip('/')}/{quote(entry['slug'], safe='')}",
        held=date.fromisoformat(entry["contest_data"]["start_time"][:10]),
        reported=_day(entry["date"]),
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
    # A finding that was added late is not in the count. It has the next number, and a repeat has not.
    is_in_sequence = [int(title[2]) for title, _ in found] == list(range(1, len(found) + 1))
    least = int(stated[1]) if stated else 1
    if len(found) < least or (stated and len(found) > least and not is_in_sequence):
        raise LayoutChanged(f"we read {len(found)} findings under {heading!r}")
    return [
        Issue(
            "informational" if title[1] in _NON_CRITICAL else severity,
            title[3] or one_line(paragraphs(body[:1]))[:200],
            paragraphs(body),
        )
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
