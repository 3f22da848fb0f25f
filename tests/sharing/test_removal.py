import os
import threading

import duckdb
import pytest

import vulnbench_dagster as vb
from tests.support.commands import sql, vulnbench, wait_until
from tests.support.results import flagging
from tests.support.suites import run_cell
from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.llm.journal import Journal
from vulnbench_dagster.sharing import forgetting
from vulnbench_dagster.sharing.holdings import journal_calls
from vulnbench_dagster.store.log import entries
from vulnbench_dagster.store.publisher import publish
from vulnbench_dagster.store.relations.evaluations import FINDINGS

BILL = "SELECT count(*), sum(cost_usd), sum(input_tokens) FROM model_calls"
MODEL = "api:openai:one"


def holding(workspace, text):
    return [path for path in workspace.state.rglob("*") if path.is_file() and text in path.read_bytes()]


def test_forget_shows_first_and_keeps_the_calls(workspace, suite, modelled, provider):
    flagging(workspace, suite, "tool", [1])
    bill = sql(BILL)
    assert "suite · api:openai:one · B3: 1 evaluation" in vulnbench("forget", "--condition", "B3").out
    assert sql("SELECT count(*) FROM leaderboard") == [(2,)]
    vulnbench("forget", "--condition", "B3", "--yes")
    assert sql("SELECT DISTINCT condition FROM scorecards") == [("tool",)]
    assert sql(BILL) == bill and bill[0][1] > 0 and sql("SELECT count(*) FROM labels") == [(8,)]
    run_cell(workspace, suite.target, "B3", MODEL)
    assert len(provider.asked) == 8
    assert "Did you mean 'tool'" in vulnbench("forget", "--condition", "tol", "--yes", expect=2).err
    assert "Say what to forget" in vulnbench("forget", "--yes", expect=2).err


def test_any_client_sees_the_standings_of_what_is_there(workspace, suite, tmp_path):
    def ranked():
        with duckdb.connect(workspace.database.resolve(), read_only=True) as database:
            return database.sql("SELECT detector, rank FROM standings ORDER BY detector").fetchall()

    flagging(workspace, suite, "better", [1, 3, 5, 7])
    flagging(workspace, suite, "worse", [2, 4, 6, 8])
    handle = vb.Workspace(workspace.root)
    handle.leaderboard()
    handle.export(output=tmp_path / "all.bundle")
    handle.forget(conditions=["better"], yes=True)
    assert ranked() == [("worse", 1)]
    handle.forget(conditions=["worse"], yes=True)
    assert ranked() == sql("SELECT detector FROM standings") == []
    handle.import_bundle(tmp_path / "all.bundle")
    assert [name for name, _ in ranked()] == ["better", "worse"]


def test_prompts_and_code_go_and_the_bill_stays(workspace, suite, modelled, provider):
    flagging(workspace, suite, "tool", [1], message="def page_1")
    bill, (_, call) = sql(BILL), next(journal_calls(workspace))
    open_journal = Journal(workspace, call.model_identity)
    vulnbench("forget", "--target", "suite", "--with-prompts", "--yes")
    assert holding(workspace, b"def page_") == [] and entries(workspace) == []
    assert sql(BILL) == bill and sql("SELECT DISTINCT reply FROM model_calls") == [("",)]
    assert open_journal.holds(call) and open_journal.find(call.key) is None
    assert run_cell(workspace, suite.target, "B3", MODEL).scorecard.metrics["tp"] == 4
    assert len(provider.asked) == 16


def test_calls_that_another_result_needs_stay(workspace, suite, modelled):
    run_cell(workspace, suite.target.model_copy(update={"name": "twin"}), "B3", MODEL)
    vulnbench("forget", "--target", "suite", "--with-prompts", "--yes")
    assert sql("SELECT count(*), count_if(reply != '') FROM model_calls") == [(8, 8)]


@pytest.mark.parametrize("survived", range(4))
def test_the_same_command_finishes_after_a_kill(workspace, modelled, monkeypatch, survived):
    bill, discard, steps = sql(BILL), forgetting.discard, iter(range(survived))

    def until_killed(*arguments):
        if next(steps, None) is None:
            raise OSError("killed")
        discard(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(forgetting, "discard", until_killed)
        vulnbench("forget", "--target", "suite", "--with-prompts", "--yes", expect=1)
    assert sql(BILL) == bill
    vulnbench("forget", "--target", "suite", "--with-prompts", "--yes")
    assert holding(workspace, b"def page_") == [] and entries(workspace) == []


def test_forget_waits_for_a_run_and_spares_what_it_did_not_show(workspace, suite):
    flagging(workspace, suite, "tool", [1])
    [old], said, progress = entries(workspace, "evaluation"), [], Progress()
    progress.say = said.append
    api = vb.Workspace(workspace.root, progress=progress)
    thread = threading.Thread(target=lambda: api.forget(conditions=["tool"], yes=True))
    with workspace.lock("a cell"):
        thread.start()
        wait_until(lambda: said, "forget to wait")
        flagging(workspace, suite, "tool", [1, 3])
        assert old.read(FINDINGS)
    thread.join()
    assert sql("SELECT tp FROM scorecards") == [(2,)] and sql("SELECT count(*) FROM labels") == [(8,)]
    with pytest.raises(VulnbenchError, match="was forgotten"):
        old.read(FINDINGS)


def test_prune_frees_only_what_nothing_needs(workspace, suite, modelled):
    for tool, cases in {"kept": [1], "gone": [3], "recent": [5]}.items():
        flagging(workspace, suite, tool, cases)
    vulnbench("forget", "--condition", "gone", "recent", "--yes")
    publish(workspace, force=True)
    (workspace.folder("drafts", "torn") / "findings.parquet").write_text("half")
    (workspace.folder("raw", "tools", "paid-for") / "newest.json").touch()
    (workspace.folder("of-a-later-release") / "file").touch()
    [recent], [gone] = (holding(workspace, f'"path": "case_00{n}.py", "start"'.encode()) for n in (5, 3))
    for path in set(workspace.state.rglob("*")) - {recent, *workspace.state.glob("generations/*/*")}:
        os.utime(path, (0, 0))
    before, rows = set(workspace.state.rglob("*")), sql("FROM leaderboard")
    assert "Scans and reports that no result uses: 1 item" in vulnbench("prune").out
    assert set(workspace.state.rglob("*")) == before
    vulnbench("prune", "--yes")
    removed = before - set(workspace.state.rglob("*"))
    assert {path.relative_to(workspace.state).parts[0] for path in removed - {gone}} == {
        "drafts",
        "generations",
    }
    assert gone in removed and sql("FROM leaderboard") == rows
    assert "nothing to prune" in vulnbench("prune", "--yes").err
