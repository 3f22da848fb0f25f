"""Runs each query of docs/sql.md, as it stands on the page."""

import re

from pytest import approx

from tests.support.commands import sql
from tests.support.needs import ROOT
from tests.support.results import flagging
from tests.support.studies import ONE, TWO, declare, reviewing, triaging

# By heading: the columns to look at, and their rows.
EXPECTED = {
    "Scores with their intervals": ("condition, score", [("C1", 0.5), ("tool", 0.25), ("B1", 0)]),
    "How a score has moved": ("condition, change", [("tool", -0.25)]),
    "Bugs that a detector used to find": ("condition, label_id", [("tool", "case_003")]),
    "Bugs that only one detector finds": ("label_id, found_by", [("case_007", "B1")]),
    "The noisiest rules": (
        "condition, false_alarms, real_bugs",
        [("B1", 4, 4), ("C1", 1, 3), ("tool", 0, 1)],
    ),
    "Whether a model's confidence means anything": (
        "model, stated, alarms, real",
        [(ONE, 0.5, 4, 0.75), (TWO, 0.9, 1, 1)],
    ),
    "What a model rejected, in its own words": (
        "file, contains(reply, 'not_supported')",
        [(f"case_00{number}.py", True) for number in (4, 6, 7, 8)],
    ),
    "Why an evaluation is incomplete": ("model, status, example", [(TWO, "malformed", "case_008.py")]),
    "The bill": ("model, usd", [(ONE, approx(8 * 110 / 1e6)), (TWO, 0)]),
}


def test_each_query_answers_its_heading(workspace, suite, provider):
    declare(workspace.resources, "prices.toml", f'["{ONE}"]\ninput = 1\noutput = 1\n')
    flagging(workspace, suite, "tool", [1, 3])
    flagging(workspace, suite, "tool", [1])
    triaging(workspace, suite, provider, ONE, [1, 2, 3, 5])
    reviewing(workspace, suite.target, provider, TWO, [1], broken=[8])

    page = (ROOT / "docs" / "sql.md").read_text()
    queries = dict(re.findall(r"^## (.*?)\n.*?```sql\n(.*?)```", page, re.MULTILINE | re.DOTALL))
    assert len(queries) == page.count("```sql") == len(EXPECTED)
    for heading, query in queries.items():
        columns, rows = EXPECTED[heading]
        assert sql(f"SELECT {columns} FROM ({query})") == rows, heading
