"""A large database is not copied for each result: the build that would be deleted is brought up to date."""

import os
import shutil
import sys
from dataclasses import replace

import duckdb
import pytest

from tests.support.suites import run_cell
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.findings import Finding, Outcome, Unit
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.store import publisher
from vulnbench_dagster.store.query import query, row_counts
from vulnbench_dagster.store.saving import save_evaluation, save_scorecard

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says whether a file is open.")


@pytest.fixture
def add(workspace, suite, monkeypatch):
    monkeypatch.setattr(publisher, "_COPIED_FOR_AN_ENTRY", 0)
    first = run_cell(workspace, suite.target, "B3", "mock")

    def one_more(**changes):
        evaluation = replace(first.evaluation, evaluation_id=new_id(), **changes)
        card = replace(first.scorecard, scorecard_id=new_id(), evaluation_id=evaluation.evaluation_id)
        save_evaluation(workspace, evaluation, Outcome([Finding(title="t")], [Unit("u")]))
        save_scorecard(workspace, Result(evaluation, card))
        return publisher.publish(workspace).path

    return one_more


def test_a_reused_build_holds_what_a_rebuild_holds(workspace, add, monkeypatch):
    for model in ("a", "b", None):
        add(model=model)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", lambda *_: pytest.fail("The database was copied."))
        for changes in ({"model": None}, {"model": "a", "repeat": 2}, {"model": "b", "status": "failed"}):
            add(**changes)

    def held():
        return row_counts(workspace), query(workspace, "FROM leaderboard ORDER BY model").records()

    counts, rows = held()
    assert [(row["model"], row["repeats"]) for row in rows] == [("a", 2), ("b", 1), ("mock", 1), (None, 1)]
    shutil.rmtree(workspace.state / "generations")
    assert held() == (counts, rows)


@pytest.mark.parametrize("holder", ["shell", "copy in progress", "backup by hard link"])
def test_a_build_that_someone_holds_is_never_written(workspace, add, holder, tmp_path):
    path = add(model="a")
    before = path.read_bytes()
    if holder == "shell":
        with duckdb.connect(workspace.database, read_only=True) as shell:
            for model in "bcd":
                add(model=model)
            assert shell.sql("SELECT count(*) FROM findings WHERE title = 't'").fetchall() == [(1,)]
    elif holder == "copy in progress":
        with path.open("rb") as file:
            for model in "bcd":
                add(model=model)
            assert file.read() == before
    else:
        os.link(path, tmp_path / "backup")
        for model in "bcd":
            add(model=model)
        assert (tmp_path / "backup").read_bytes() == before
    assert row_counts(workspace)["leaderboard"] == 5
