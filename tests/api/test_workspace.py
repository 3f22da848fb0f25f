import json
import runpy

import polars as pl
import pytest

import vulnbench_dagster as vb
from tests.support.commands import vulnbench
from tests.support.matrix import declare, price
from tests.support.money import foresee_exactly
from tests.support.needs import ROOT
from tests.support.provider import KEY, Status
from vulnbench_dagster.cli.main import application
from vulnbench_dagster.resources.instance import open_instance

GROUPS = {
    "baselines": "add_baselines",
    "dataset": "scrape_dataset",
    "models": "add_models",
    "targets": "add_target",
    "import": "import_bundle",
}


def test_every_command_has_a_method():
    commands = [name for name in application() if not name.startswith("-")]
    assert len(commands) > 15
    assert [name for name in commands if not hasattr(vb.Workspace, GROUPS.get(name, name))] == []


def test_results_have_the_fields_of_the_json_and_the_run_shows_in_the_ui(tmp_path):
    workspace = vb.Workspace(tmp_path / "bench")
    [result] = workspace.run(
        conditions=["B3"], models=["mock"], targets=["demo"], sample=6, output=tmp_path / "o.json"
    )
    [written] = json.loads((tmp_path / "o.json").read_text())
    assert written == json.loads(json.dumps({name: getattr(result, name) for name in written}))
    assert (result.status, result.n_units) == ("complete", 6)
    assert sum(each.is_alarm for each in result.findings) == result.n_findings
    frame = workspace.sql("SELECT tp, notes, evaluated_at FROM leaderboard WHERE model = ?", ["mock"])
    assert isinstance(frame, pl.DataFrame) and frame["tp"].to_list() == [result.metrics["tp"]]
    with open_instance(workspace.folders) as instance:
        assert instance.get_run_by_id(result.provenance["dagster_run_id"]).is_success


@pytest.mark.parametrize(
    "call",
    [
        lambda ws: ws.run("B1", targets=["demo"]),
        lambda ws: ws.run(["B1"], target=["demo"]),
        lambda ws: ws.run(["B1"], targets=["demo"], sample="many"),
        lambda ws: ws.run(["B3"], targets=["demo"], models=["gpt"]),
        lambda ws: ws.run([], targets=["demo"]),
        lambda ws: ws.backfill(budgett=1),
        lambda ws: ws.score("absent.json", target="demo"),
        lambda ws: ws.compare("B1", "B3"),
        lambda ws: ws.sql("SELEC 1"),
        lambda ws: ws.report(),
    ],
)
def test_bad_input_is_one_exception_and_leaves_nothing(call, workspace, capsys):
    with pytest.raises(vb.BadInput):
        call(vb.Workspace())
    assert (list(workspace.root.iterdir()), capsys.readouterr().out) == ([], "")


def test_a_key_is_an_argument_and_is_kept_nowhere(workspace, provider, suite, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    provider.script = lambda asked: Status(400, f"bad request with {KEY}")
    flags = {"source": suite.source, "ground_truth": suite.labels, "models": ["api:openai:one"]}
    [result] = vb.Workspace(keys={"OPENAI_API_KEY": KEY}).run(["B3"], **flags)
    assert provider.asked[0].headers["authorization"] == f"Bearer {KEY}"
    assert "bad request" in result.error
    assert not [
        path for path in workspace.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_a_fresh_run_that_its_budget_stops_goes_on_where_it_was(workspace, provider, suite, monkeypatch):
    foresee_exactly(monkeypatch)
    price(workspace, "local:one")
    flags = {"source": suite.source, "ground_truth": suite.labels, "models": ["local:one"], "concurrency": 1}
    vb.Workspace().run(["B3"], **flags)
    ended = [vb.Workspace().run(["B3"], fresh=True, budget=0.055, **flags)[0].status for _ in range(2)]
    assert (ended, len(provider.asked)) == (["incomplete", "complete"], 16)
    vb.Workspace().run(["B3"], fresh=True, **flags)
    assert len(provider.asked) == 24


@pytest.mark.parametrize(
    "words",
    [
        ["sql", "FROM leaderboard"],
        ["sql", "FROM cell_states"],
        ["export", "leaderboard"],
        ["list"],
        ["models"],
        ["targets", "--list"],
        ["prompt", "B3"],
        ["status", "--target", "demo", "--model", "mock"],
        ["doctor", "--condition", "B3", "--model", "mock"],
        ["run", "--target", "demo", "--condition", "B1", "B3", "C1", "--model", "mock", "--dry-run"],
    ],
    ids=" ".join,
)
def test_a_command_that_only_reads_makes_no_workspace(words, workspace):
    assert vulnbench(*words).code == 0
    assert list(workspace.root.iterdir()) == []


@pytest.mark.parametrize("command", ["leaderboard", "compare B1 B3", "report", "gate B1 --baseline B3"])
def test_nor_does_one_that_finds_nothing_to_read(command, workspace):
    vulnbench(*command.split(), expect=None)
    assert list(workspace.root.iterdir()) == []


def test_a_mistyped_workspace_is_refused(workspace, suite, provider, monkeypatch):
    declare(workspace, suite)
    monkeypatch.setenv("VULNBENCH_WORKSPACE", str(typo := workspace.root / "typo"))
    ended = vulnbench("run", "--condition", "B3", "--model", "local:one", *suite.flags, expect=2)
    assert "does not exist" in ended.err
    assert (typo.exists(), provider.asked) == (False, [])


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(ROOT / "examples/own_prompt.py"))
    assert [each.condition for each in example["results"]] == ["B3", "terse"]
    assert example["comparison"].verdict == "tie"
    assert "terse" in capsys.readouterr().out
