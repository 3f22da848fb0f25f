"""The HTML that some tools put into the fields of their reports."""

import html
import re

from vulnbench_dagster.importers.fields import cwes

_CWE_LINK = re.compile(r"cwe\.mitre\.org/data/definitions/(\d{1,6})\b")
_TAG = re.compile(r"<[^<>]*>")


def linked_cwes(markup: str | None) -> tuple[int, ...]:
    return cwes(_CWE_LINK.findall(markup or ""))


def plain(markup: str | None) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", markup or "")).split())
