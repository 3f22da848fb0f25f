"""Everything that speaks of a cell's state says the same."""

import json
import shutil

import pytest

import vulnbench_dagster as vb
from tests.support.audits import project
from tests.support.commands import sql, vulnbench
from tests.support.matrix import Daemon, declare
from tests.support.provider import Status, like_mock
from tests.support.results import flagging
from tests.support.suites import number_in, run_cell
from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.scanners.semgrep import Semgrep
from vulnbench_dagster.store.standing import standing

MODEL = "local:one"


@pytest.mark.parametrize("state", ["missing", "current", "stale", "unfinished", "blocked", "unavailable"])
def test_the_command_line_the_sensor_backfill_sql_and_the_report_agree(
    workspace, suite, provider, state, tmp_path, monkeypatch, dead_url
):
    declare(workspace, suite, models=[MODEL])
    flagging(workspace, suite, "other", [1])  # a report needs some result
    if state == "unfinished":
        provider.script = lambda asked: Status(400) if number_in(asked.prompt) == 3 else like_mock(asked)
    if state != "missing":
        run_cell(workspace, suite.target, "B3", MODEL)
    if state == "stale":
        provider.models["one"] = "new-weights"
    if state == "blocked":
        shutil.rmtree(suite.source)
    if state == "unavailable":
        monkeypatch.setenv("OLLAMA_HOST", dead_url)
    calls = len(provider.asked)

    [seen] = vb.Workspace().status()
    assert (seen.state, bool(seen.reason)) == (state, state != "current")
    assert f" {state}" in vulnbench("status").out
    asked = vulnbench("sql", "SELECT state, reason FROM cell_states", "--format", "json")
    assert json.loads(asked.out) == [{"state": state, "reason": seen.reason}]
    assert vb.Workspace().backfill(dry_run=True).cells.states == [seen] * (state != "current")
    vulnbench("report", "-o", tmp_path / "report.md")
    listed = [line for line in (tmp_path / "report.md").read_text().splitlines() if f"{MODEL} · B3 |" in line]
    assert [line.split(" | ")[1] for line in listed] == [state] * (state != "current")

    (workspace.state / "cells.json").unlink()
    daemon = Daemon(workspace)
    assert bool(daemon.requests()) == (state in ("missing", "unfinished"))
    assert sql("SELECT state FROM cell_states") == [(state,)]
    assert seen.reason in (daemon.skipped or seen.reason)
    assert len(provider.asked) == calls


@pytest.mark.parametrize("changed", ["weights", "settings"])
def test_a_judge_that_has_changed_under_its_name_is_asked_again(workspace, provider, tmp_path, changed):
    (tmp_path / "kiln").mkdir()
    (tmp_path / "kiln/Kiln.sol").write_text(
        "contract Kiln { function pay() public { payable(0).transfer(1); } }"
    )
    (tmp_path / "audits.json").write_text(json.dumps([project("kiln", ["high"])]))
    flags = {"source": tmp_path / "kiln", "ground_truth": tmp_path / "audits.json", "judge": MODEL}
    calls = []
    workspace.resources.mkdir(exist_ok=True)
    for value in ("0.1", "0.1", "0.2"):
        if changed == "weights":
            provider.models["one"] = value
        else:
            (workspace.resources / "providers.toml").write_text(f"[local]\ntemperature = {value}")
        vb.Workspace().run(["B3"], models=["mock"], **flags)
        calls.append(len(provider.asked))
    assert calls[0] > 0 and calls == [calls[0], calls[0], 2 * calls[0]]


def test_a_scan_that_fails_under_the_sensor_leaves_a_row(workspace, suite, monkeypatch):
    declare(workspace, suite, ["B1"], automation="attempts = 1", knobs={"semgrep_ruleset": "builtin"})

    def fail(self, job):
        raise CellFailed("out of memory")

    monkeypatch.setattr(Semgrep, "scan", fail)
    Daemon(workspace).settle()
    assert sql("SELECT condition, status, error, tp FROM leaderboard") == [
        ("B1", "failed", "out of memory", None)
    ]


@pytest.mark.parametrize(
    ("newest_first", "stands"),
    [
        ("complete:a complete:a", 0),
        ("failed:a complete:a", 1),
        ("failed:b failed:b incomplete:a", 2),
        ("incomplete:a failed:a complete:a", 2),
        ("incomplete:b complete:a", 0),
        ("incomplete:a incomplete:a", 0),
        ("failed:a failed:a", 0),
        ("not_applicable:a complete:a", 0),
    ],
)
def test_a_rerun_that_goes_wrong_hides_no_result(newest_first, stands):
    cell = {"target": "t", "model": None, "condition": "B1", "variant": "", "variant_json": {}}
    made = [
        Evaluation(**cell, status=each.split(":")[0], inputs_hash=each[-1]) for each in newest_first.split()
    ]
    assert standing(made) is made[stands]
