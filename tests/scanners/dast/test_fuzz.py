"""Damaged reports, crawler files and URLs give a result or a clear error, and nothing else."""

import contextlib
import json
import random
import re

import pytest

from tests.importers import test_wapiti, test_zap
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import Document
from vulnbench_dagster.importers.saved_scan import saved_scan
from vulnbench_dagster.scanners.dast.seeds import as_text, read_seeds
from vulnbench_dagster.scanners.dast.site import Site

JUNK = [
    "",
    "null",
    "7",
    "-1",
    "1e999",
    "[]",
    "[7]",
    "{}",
    '""',
    '"é"',
    "<",
    "&",
    "/",
    "..",
    "@",
    "\\",
    ":",
    "%",
    "#",
]
CRAWLER = """<benchmarkSuite><benchmarkTest URL="https://localhost:8443/shop/a">
<getparam name="a" value="b"/><header name="C" value="d"/><cookie name="e" value="f"/>
</benchmarkTest></benchmarkSuite>"""


def damaged(text, token=r'"[^"]*"|\w+|.'):
    rng = random.Random(0)
    tokens = re.findall(token, text, re.DOTALL)
    for _ in range(300):
        copy = list(tokens)
        for _ in range(rng.randint(1, 2)):
            copy[rng.randrange(len(copy))] = rng.choice(JUNK)
        yield "".join(copy)


@pytest.mark.parametrize(
    "report",
    [
        test_zap.XML,
        *map(json.dumps, [test_zap.json_report(test_zap.ALERT), test_zap.API, test_wapiti.REPORT]),
    ],
    ids=["zap-xml", "zap-json", "zap-alerts", "wapiti"],
)
def test_what_is_read_from_a_damaged_report_is_well_typed(report):
    for text in damaged(report):
        try:
            read = parse_report(Document("report", text))
        except BadInput:
            continue
        assert parse_report(Document("saved", saved_scan(read))) == read


def test_no_damage_to_a_crawler_file_moves_a_request_off_the_target(tmp_path):
    site, path = Site.permitted("http://127.0.0.1:9/shop", []), tmp_path / "crawler.xml"
    for text in damaged(CRAWLER, r"\w+|."):
        path.write_text(text, encoding="utf-8")
        with contextlib.suppress(BadInput):
            for seed in read_seeds(path, site):
                assert as_text(seed).split()[1].startswith("http://127.0.0.1:9/shop")


def test_no_damage_to_a_url_gets_another_host_permitted():
    for url in damaged("http://localhost:8443/shop.invalid/a", r"\w+|."):
        with contextlib.suppress(BadInput):
            assert re.match(r"http://localhost(:\d+)?/", str(Site.permitted(url, [])))
