"""Sherlock: a folder of PDF reports on GitHub."""

import io
import re
from datetime import date
from urllib.parse import quote

from pypdf import PdfReader
from pypdf.errors import PyPdfError
from selectolax.lexbor import LexborHTMLParser

from vulnbench_dagster.datasets.platforms.base import (
    Audit,
    Contest,
    Issue,
    LayoutChanged,
    Platform,
    check_counts,
    embedded_objects,
    one_line,
)

# At the library's default of 200, reports since September 2024 lose the spaces between words.
_SPACE_WIDTH = 100
_DATE = re.compile(r"(\d{4})[._](\d\d?)[._](\d\d?)")
_AROUND_NAME = re.compile(
    r"^[\d. -]*(?:(?:Final|Preliminary)(?: Report)?[ -]*)?|(?: Collaborative)?(?: Audit)?(?: Report)?[ ]*$"
)
_PAGE_NUMBER = re.compile(r"\n\d+\Z")
_TALLY = re.compile(r"Issues ?found\n((?:(?:High|Medium|Low/Info) ?)+)\n((?:\d+ ?)+)$", re.I | re.M)
_ISSUE = re.compile(r"^Issue ?([HML])-\d+: ?", re.MULTILINE)
_TITLE_END = re.compile(r"^(?=Source:|Found by|Summary)", re.MULTILINE)
_AFTER_FINDING = re.compile(r"^(?:Discussion|Disclaimers)$", re.MULTILINE)
_REPOSITORY = re.compile(r"^Repository: ?(?:https://github\.com/)?([\w.-]+/[\w.-]+)", re.MULTILINE)
# Never the "Final Commit": that is the code with the findings fixed.
_AUDITED = re.compile(r"^(?:Audited ?)?Commit(?: ?hash)?:\s*([0-9a-f]{7,40})\b", re.I | re.M)
_SEVERITIES = {"H": "high", "M": "medium", "L": "low"}


class Sherlock(Platform):
    name = "sherlock"
    index = "https://github.com/sherlock-protocol/sherlock-reports/tree/main/audits"

    def contests(self, page: bytes, url: str) -> list[Contest]:
        data = "".join(node.text() for node in LexborHTMLParser(page).css('script[type="application/json"]'))
        folder = next(embedded_objects(data, r'(?<="tree":)\{"items"'), None)
        if not folder or folder["totalCount"] != len(folder["items"]):
            raise LayoutChanged("the page does not list the whole folder")
        raw = url.rstrip("/").replace("/tree/", "/raw/", 1)
        return [_contest(item["name"], raw) for item in folder["items"] if item["name"].endswith(".pdf")]

    def audit(self, page: bytes, contest: Contest) -> Audit:
        try:
            sheets = [
                sheet.extract_text(space_width=_SPACE_WIDTH) for sheet in PdfReader(io.BytesIO(page)).pages
            ]
        except PyPdfError as error:
            raise LayoutChanged(f"the PDF cannot be read: {error}") from None
        return read_report("\n".join(_PAGE_NUMBER.sub("", sheet) for sheet in sheets))


def read_report(text: str) -> Audit:
    front, *parts = _ISSUE.split(text)
    tally = _TALLY.search(front)
    if not tally:
        raise LayoutChanged("the report does not count its findings")
    issues = [_issue(letter, body) for letter, body in zip(parts[::2], parts[1::2], strict=True)]
    severities = re.findall("high|medium|low", tally[1].lower())
    check_counts(dict(zip(severities, map(int, tally[2].split()), strict=True)), issues)
    scope = _REPOSITORY.split(front)[1:]
    repositories = {
        f"https://github.com/{name}": commit[1] if (commit := _AUDITED.search(lines)) else ""
        for name, lines in zip(scope[::2], scope[1::2], strict=True)
    }
    return Audit(repositories, issues)


def _issue(letter: str, text: str) -> Issue:
    text = _AFTER_FINDING.split(re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", text))[0]
    title, *rest = _TITLE_END.split(text, maxsplit=1)
    if not rest:
        title, *rest = text.split("\n", maxsplit=1)
    return Issue(_SEVERITIES[letter], one_line(title), "".join(rest).strip())


def _contest(file: str, folder: str) -> Contest:
    key = file.removesuffix(".pdf")
    name = _AROUND_NAME.sub("", re.sub(r" \d{10}\b.*", "", key.replace("_", " ")))
    day = _date(key)
    return Contest(key, name.strip() or key, f"{folder}/{quote(file, safe='')}", held=day, reported=day)


def _date(name: str) -> date | None:
    found = _DATE.match(name)
    if not found:
        return None
    year, month, day = map(int, found.groups())
    try:
        return date(year, day, month) if month > 12 else date(year, month, day)  # some have the day first
    except ValueError:
        return None
