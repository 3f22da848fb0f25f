import shutil
import weakref
from dataclasses import replace

import duckdb
import pytest

from tests.support.commands import sql
from tests.support.suites import run_cell
from vulnbench_dagster.core.errors import BadInput, VulnbenchError
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.findings import Finding, Outcome, Unit
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store import filling
from vulnbench_dagster.store import frames as frame_making
from vulnbench_dagster.store.loading import load_outcome
from vulnbench_dagster.store.publisher import publish
from vulnbench_dagster.store.query import query, row_counts
from vulnbench_dagster.store.saving import save_evaluation

CONTRACT = ("scorecards", "leaderboard", "findings", "matches", "units")


@pytest.fixture
def stored(workspace, suite):
    result = run_cell(workspace, suite.target, "B3", "mock")
    publish(workspace)
    return result


def test_the_relations_of_the_contract_carry_their_cell_and_comments(stored):
    for relation in CONTRACT:
        cells = sql(f"SELECT DISTINCT evaluation_id, target, model, condition FROM {relation}")
        assert cells == [(stored.evaluation.evaluation_id, "suite", "mock", "B3")]
    assert sql("SELECT column_name FROM duckdb_columns() WHERE NOT internal AND comment IS NULL") == []
    assert sql("SELECT count(*) FROM findings JOIN model_calls USING (call_id)") == sql(
        "SELECT count(*) FROM findings"
    )


def test_matches_explain_each_count(stored):
    explained = dict(sql("SELECT outcome, count(*) FROM matches GROUP BY 1"))
    assert sql("SELECT tp, fp, fn, tn FROM leaderboard") == [
        tuple(explained.get(name, 0) for name in ("TP", "FP", "FN", "TN"))
    ]


def test_any_text_comes_back_as_it_went_in(workspace, stored):
    evaluation = replace(stored.evaluation, evaluation_id=new_id(), notes=("a'b\"c", "\0"))
    findings = [Finding(message="'); DROP TABLE findings; --\0é", cwes=(1, 2)), Finding(title="\ud800")]
    save_evaluation(workspace, evaluation, Outcome(findings, [Unit("u")]))
    assert load_outcome(workspace, evaluation.evaluation_id).findings == [findings[0], Finding(title="?")]
    assert sql("SELECT message FROM findings WHERE cwe = 1") == [(findings[0].message,)]


def test_appending_gives_what_a_rebuild_gives_and_old_generations_go(workspace, suite, stored):
    for size in range(1, 6):
        run_cell(workspace, suite.target, "B3", "mock", {"sample_files": size})
        publish(workspace)
    appended = row_counts(workspace), sql("FROM leaderboard ORDER BY evaluation_id")
    assert len(list((workspace.state / "generations").iterdir())) == 3
    shutil.rmtree(workspace.state / "generations")
    assert (row_counts(workspace), sql("FROM leaderboard ORDER BY evaluation_id")) == appended


@pytest.mark.parametrize("damage", ["deleted", "emptied", "overwritten", "replaced"])
def test_a_lost_or_damaged_database_is_rebuilt(workspace, stored, damage):
    before = row_counts(workspace)
    if damage in ("deleted", "replaced"):
        workspace.database.unlink()
    if damage != "deleted":
        workspace.database.write_bytes(b"" if damage == "emptied" else b"x" * 100_000)
    assert row_counts(workspace) == before


def test_a_half_written_journal_line_loses_only_its_own_call(workspace, suite, provider):
    run_cell(workspace, suite.target, "B3", "local:one", {"sample_files": 4})
    [segment] = (workspace.state / "journal").glob("*/*.jsonl")
    segment.write_bytes(segment.read_bytes()[:-40])
    assert run_cell(workspace, suite.target, "B3", "local:one").scorecard.status == "complete"
    assert len(provider.asked) == 9
    assert sql("SELECT count(*), count(DISTINCT key) FROM model_calls") == [(8, 8)]


def test_an_open_reader_blocks_no_writer(workspace, suite, stored):
    with duckdb.connect(workspace.database, read_only=True) as reader:
        run_cell(workspace, suite.target, "B3", "mock", {"sample_files": 2})
        assert sql("SELECT count(*) FROM leaderboard") == [(2,)]
        assert reader.execute("SELECT count(*) FROM leaderboard").fetchall() == [(1,)]


def test_the_database_opens_in_clients_of_version_1_2(workspace, stored):
    [(tags,)] = sql("SELECT tags FROM duckdb_databases() WHERE NOT internal")
    assert tags["storage_version"].startswith("v1.2.0")


def test_a_workspace_can_be_moved_to_a_folder_of_any_name(workspace, stored, tmp_path):
    moved = Workspace(shutil.copytree(workspace.root, tmp_path / "it's [a] x=1 *"))
    assert query(moved, "SELECT count(*) FROM units").rows == [(8,)]


def test_a_newer_format_is_refused_and_left_untouched(workspace, suite, stored):
    (workspace.state / "format").write_text("99\n")
    before = {path: path.stat().st_mtime_ns for path in workspace.root.rglob("*")}
    for attempt in (lambda: sql("FROM leaderboard"), lambda: run_cell(workspace, suite.target, "B3", "mock")):
        with pytest.raises(BadInput, match="upgrade"):
            attempt()
    assert {path: path.stat().st_mtime_ns for path in workspace.root.rglob("*")} == before


def test_a_damaged_log_file_is_named(workspace, stored):
    [file] = workspace.state.glob("log/*.evaluation.*")
    file.write_bytes(file.read_bytes()[:-9])
    workspace.database.unlink()
    with pytest.raises(VulnbenchError, match=f"{file.name} is damaged"):
        publish(workspace)


def test_a_rebuild_lets_go_of_each_batch(workspace, suite, stored, monkeypatch):
    run_cell(workspace, suite.target, "B3", "mock", {"sample_files": 2})
    read, frames, held = frame_making.frame_of, [], []

    def watched(*arguments):
        held.append(sum(frame() is not None for frame in frames))
        frames.append(weakref.ref(frame := read(*arguments)))
        return frame

    monkeypatch.setattr(frame_making, "frame_of", watched)
    monkeypatch.setattr(filling, "_ROWS_AT_ONCE", 1)
    workspace.database.unlink()
    publish(workspace)
    assert len(held) > 10
    assert max(held) <= filling._BATCHES_AHEAD + 1
