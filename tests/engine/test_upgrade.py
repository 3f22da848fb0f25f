"""A workspace of the first release is not paid for again.

`tests/store/keep_paid_work.py` had that release write it: a scanner, two declared tools, ten conditions with
a model, three providers, an audit with its judge, and an imported report.
"""

import json
import shutil

import pytest

import vulnbench_dagster as vb
from tests.store.keep_paid_work import COMMANDS
from tests.store.keep_workspace import RELEASED, all_rows
from tests.store.test_released import counted
from tests.support.commands import sql, vulnbench
from tests.support.matrix import Daemon
from vulnbench_dagster.providers.base import Provider

TOOLS = ["paid", "agent"]
AS_THEN = {"targets": ["suite"], "models": ["local:one"], "blind": False}


@pytest.fixture
def tally(workspace, provider, tmp_path, monkeypatch):
    """Each run of a tool adds a line to this file."""
    shutil.unpack_archive(RELEASED / "paid-work-1.tar.gz", workspace.root)
    tools = workspace.resources / "tools.toml"
    tools.write_text(tools.read_text().replace("pass_env", "sandbox = false\npass_env"))  # to reach the file
    monkeypatch.setenv("TALLY", str(tmp_path / "tally"))
    # A server's address is part of a model's identity, and the stand-in had another port then.
    then, identity = (workspace.root / "server.txt").read_text(), Provider.identity
    monkeypatch.setattr(Provider, "identity", lambda self: identity(self).replace(provider.url, then))
    return tmp_path / "tally"


def test_it_opens_whole_and_the_same_commands_make_no_call_and_run_no_tool(tally, workspace, provider):
    stored, now = json.loads((workspace.root / "rows.json").read_text()), all_rows()
    for relation, rows in stored.items():
        if rows and relation != "leaderboard":  # which follows the new default policy
            assert counted(rows, rows[0]) <= counted(now[relation], rows[0]), relation
    for command in COMMANDS:
        vulnbench(*command.split())
    assert (provider.asked, tally.exists()) == ([], False)
    columns = ["target", "condition", "model", "status", "tp", "fp", "fn", "n_calls", "input_tokens"]
    rows = sql(f"SELECT {', '.join(columns)} FROM leaderboard")
    rows = [dict(zip(columns, row, strict=True)) for row in rows]
    assert counted(rows, columns) == counted(stored["leaderboard"], columns)


def test_its_journal_is_kept_as_it_is_beside_compressed_calls(tally, workspace, provider, monkeypatch):
    monkeypatch.setattr("vulnbench_dagster.llm.journal.SEGMENT_BYTES", 1)
    before = {path: path.read_bytes() for path in workspace.state.glob("journal/*/*")}
    earlier = sum(text.count(b"\n") for text in before.values())
    assert (workspace.state / "format").read_text() == "1\n"
    [_, second] = vb.Workspace().run(["B3"], repeats=2, **AS_THEN)
    assert len(provider.asked) == second.n_calls and list(workspace.state.glob("journal/*/*.gz"))
    assert (workspace.state / "format").read_text() == "3\n"
    assert {path: path.read_bytes() for path in before} == before
    assert len(vb.Workspace().sql("SELECT call_id FROM model_calls")) == earlier + second.n_calls


def test_a_tool_that_has_changed_since_runs_again(tally, workspace):
    with (workspace.resources / "tool.sh").open("a") as script:
        script.write("true\n")
    vb.Workspace().run(["paid"], targets=["suite"], blind=False)
    assert tally.read_text() == "ran\n"


def test_the_sensor_spends_nothing_on_a_cell_whose_defaults_have_changed(tally, workspace, provider):
    targets = workspace.partitions / "targets.toml"
    targets.write_text(targets.read_text().partition("[kiln]")[0])
    (workspace.partitions / "conditions.toml").write_text('enabled = ["B3"]')
    (workspace.partitions / "models.toml").write_text('["local:one"]\ntemperature = 0.5')
    assert [each.state for each in vb.Workspace().status()] == ["stale"]
    assert (Daemon(workspace).settle(), provider.asked) == ([], [])


def test_a_tool_that_is_now_sandboxed_keeps_its_result(workspace, provider):
    shutil.unpack_archive(RELEASED / "paid-work-1.tar.gz", workspace.root)
    assert [each.status for each in vb.Workspace().run(TOOLS, **AS_THEN)] == ["complete"] * 2
    assert not list(workspace.state.glob("raw/tools/*/newest.json"))
