"""A workspace of the first release is not paid for again.

`paid-work-1` was written by that release: two declared tools, and ten conditions with the model `local:one`.
"""

import shutil

import pytest

import vulnbench_dagster as vb
from tests.store.keep_workspace import RELEASED
from tests.support.matrix import Daemon

TOOLS = ["paid", "agent"]
ASKING = ["B3", "C1", "A1", "A2", "A3", "A5", "A6", "A7", "A8", "A9"]
AS_THEN = {"targets": ["suite"], "models": ["local:one"], "blind": False}


@pytest.fixture
def tally(workspace, provider, tmp_path, monkeypatch):
    """Each run of a tool adds a line to this file."""
    shutil.unpack_archive(RELEASED / "paid-work-1.tar.gz", workspace.root)
    tools = workspace.resources / "tools.toml"
    tools.write_text(tools.read_text().replace("pass_env", "sandbox = false\npass_env"))  # to reach the file
    monkeypatch.setenv("TALLY", str(tmp_path / "tally"))
    return tmp_path / "tally"


def test_no_call_is_made_and_no_tool_runs(tally, provider):
    results = vb.Workspace().run([*TOOLS, *ASKING], config={"semgrep_ruleset": "builtin"}, **AS_THEN)
    assert [each.status for each in results] == ["complete"] * 12
    assert all(each.n_calls for each in results[2:])
    assert (provider.asked, tally.exists()) == ([], False)


def test_its_journal_is_kept_as_it_is_beside_compressed_calls(tally, workspace, provider, monkeypatch):
    monkeypatch.setattr("vulnbench_dagster.llm.journal.SEGMENT_BYTES", 1)
    before = {path: path.read_bytes() for path in workspace.state.glob("journal/*/*")}
    earlier = sum(text.count(b"\n") for text in before.values())
    assert (workspace.state / "format").read_text() == "1\n"
    [_, second] = vb.Workspace().run(["B3"], repeats=2, **AS_THEN)
    assert len(provider.asked) == second.n_calls and list(workspace.state.glob("journal/*/*.gz"))
    assert (workspace.state / "format").read_text() == "2\n"
    assert {path: path.read_bytes() for path in before} == before
    assert len(vb.Workspace().sql("SELECT call_id FROM model_calls")) == earlier + second.n_calls


def test_a_tool_that_has_changed_since_runs_again(tally, workspace):
    with (workspace.resources / "tool.sh").open("a") as script:
        script.write("true\n")
    vb.Workspace().run(["paid"], targets=["suite"], blind=False)
    assert tally.read_text() == "ran\n"


def test_the_sensor_spends_nothing_on_a_cell_whose_defaults_have_changed(tally, workspace, provider):
    (workspace.partitions / "conditions.toml").write_text('enabled = ["B3"]')
    (workspace.partitions / "models.toml").write_text('["local:one"]\ntemperature = 0.5')
    assert [each.state for each in vb.Workspace().status()] == ["stale"]
    assert (Daemon(workspace).settle(), provider.asked) == ([], [])


def test_a_tool_that_is_now_sandboxed_keeps_its_result(workspace, provider):
    shutil.unpack_archive(RELEASED / "paid-work-1.tar.gz", workspace.root)
    assert [each.status for each in vb.Workspace().run(TOOLS, **AS_THEN)] == ["complete"] * 2
    assert not list(workspace.state.glob("raw/tools/*/newest.json"))
