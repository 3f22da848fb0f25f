import json

import pytest

from tests.support.commands import vulnbench


def test_an_empty_workspace_has_the_relations():
    assert json.loads(vulnbench("sql", "FROM leaderboard", "--format", "json").out) == []


def test_json_keeps_types_and_every_column():
    out = vulnbench(
        "sql", """SELECT 1 a, 2.5 a, NULL b, '{"x": 1}'::JSON c, 'nan'::DOUBLE d""", "--format", "json"
    ).out
    assert json.loads(out) == [{"a": 1, "a_1": 2.5, "b": None, "c": {"x": 1}, "d": None}]


def test_text_stays_text():
    statement = "-- a comment\nSELECT '=1+1' a, -1 b, '[red]' || chr(27) || '[2J' c"
    assert vulnbench("sql", statement, "--format", "csv").out.splitlines()[1].startswith("'=1+1,-1,")
    assert "[red]\ufffd[2J" in vulnbench("sql", statement).out


@pytest.mark.parametrize(
    "statement", ["DELETE FROM findings", "COPY findings TO '{}'", "SELEKT", "FROM nowhere", " "]
)
def test_a_statement_that_writes_or_is_wrong_is_refused(statement, tmp_path):
    assert vulnbench("sql", statement.format(tmp_path / "out.csv"), expect=2).err.startswith("vulnbench: ")
    assert not (tmp_path / "out.csv").exists()
