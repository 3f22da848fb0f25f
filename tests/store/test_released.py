"""What users stored with an earlier release opens whole."""

import json
import shutil
from collections import Counter

import pytest

from tests.store.keep_workspace import RELEASED, all_rows
from tests.support.commands import sql, vulnbench
from vulnbench_dagster.store.format import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, workspace):
    shutil.unpack_archive(RELEASED / f"format-{request.param}.zip", workspace.root)
    return json.loads((workspace.root / "rows.json").read_text())


def counted(rows, columns):
    return Counter(json.dumps([row[name] for name in columns]) for row in rows)


def test_every_row_and_column_is_still_there(stored):
    vulnbench("leaderboard")
    now = all_rows()
    # What had the old default policy is scored again under the new one, and keeps its old scorecard too.
    renewed = {row["evaluation_id"] for row in stored.get("leaderboard", ()) if row["policy"] == "official"}
    for relation, rows in stored.items():
        gone = counted(rows, rows[0]) - counted(now[relation], rows[0])
        added = len(now[relation]) - len(rows)
        expected = {"leaderboard": (len(renewed), 0), "scorecards": (0, len(renewed))}
        if "leaderboard" not in stored and relation in ("scorecards", "matches"):
            expected[relation] = (0, added)  # from format 2 on, any change to scoring scores a result again
        assert (gone.total(), added) == expected.get(relation, (0, 0)), relation


def test_its_results_can_be_reported_and_scored_again(stored, tmp_path):
    vulnbench("report", "-o", tmp_path / "report.html")
    [(before,)] = sql("SELECT count(*) FROM scorecards")
    assert "theirs" in (tmp_path / "report.html").read_text()
    vulnbench("rescore", "--condition", "theirs", "--policy", "related")
    assert sql("SELECT policy, tp, fp FROM leaderboard WHERE condition = 'theirs'") == [("related", 4, 4)]
    assert sql("SELECT count(*) FROM scorecards") == [(before + 1,)]


def test_a_damaged_entry_is_named(stored, workspace):
    entry = min(workspace.state.glob("log/*.evaluation.*"))
    file = entry / "evaluations.parquet" if entry.is_dir() else entry
    file.write_bytes(file.read_bytes()[:-9])
    assert f"{file} is damaged" in vulnbench("sql", "FROM findings", expect=1).err.replace("\n", "")
