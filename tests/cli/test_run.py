import json
import shutil

import pytest
from dagster import DagsterEventType

from tests.support.commands import sql, vulnbench
from tests.support.provider import KEY, Status
from tests.support.suites import number_in
from vulnbench_dagster.resources.instance import open_instance

BUILTIN = {"semgrep_ruleset": "builtin"}
CONTRACT = (
    "target condition model status coverage metrics n_findings input_tokens output_tokens cost_usd seconds"
)


def test_the_main_job_with_real_semgrep_then_again_then_with_a_second_model(workspace, provider, tmp_path):
    scores, findings = tmp_path / "scores.json", tmp_path / "findings.json"
    command = [
        "run",
        "--condition",
        "B1",
        "B3",
        "C1",
        "--target",
        "demo",
        "--sample",
        "16",
        "--model",
        "api:openai:one",
    ]
    vulnbench(*command, "-o", scores, "--findings-out", findings)
    records = json.loads(scores.read_text())
    assert [(each["condition"], each["status"]) for each in records] == [
        (id, "complete") for id in ("B1", "B3", "C1")
    ]
    assert set(records[0]) >= {*CONTRACT.split(), "model_seconds", "provenance", "trace", "error"}
    assert (records[0]["model"], records[0]["cost_usd"], records[1]["cost_usd"]) == (None, 0, None)
    assert records[0]["metrics"]["tp"] > 0
    assert len(json.loads(findings.read_text())) == sql("SELECT count(*) FROM findings")[0][0]

    calls = len(provider.asked)
    vulnbench(*command)
    assert len(provider.asked) == calls
    vulnbench(*command, "api:openai:two")
    assert [asked.model for asked in provider.asked[calls:]] == ["two"] * calls
    assert len(list(workspace.state.glob("scans/*/*.raw"))) == 1
    assert sql("SELECT count(*) FROM scorecards") == [(5,)]

    lineage = (
        "dagster_run_id, source_hash, label_hash, prompt_version, ruleset_hash, tool_versions->>'semgrep'"
    )
    [row] = sql(f"SELECT {lineage} FROM leaderboard WHERE condition = 'C1' AND model LIKE '%one'")
    assert all(row)
    with open_instance(workspace) as instance:
        assert instance.get_run_by_id(row[0]).tags["dagster/partition"] == "api:openai:one|demo"
    assert not [
        path for path in workspace.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_cells_that_fail_exit_1_and_the_rest_is_stored(workspace, suite, provider):
    provider.script = lambda asked: Status(500) if number_in(asked.prompt) == 3 else {"findings": []}
    ended = vulnbench(
        "run", "--condition", "B3", *suite.flags, "--model", "local:absent", "local:one", "mock", expect=1
    )
    assert sql("SELECT model, status, tp IS NULL FROM leaderboard ORDER BY 1") == [
        ("local:absent", "failed", True),
        ("local:one", "incomplete", False),
        ("mock", "complete", False),
    ]
    assert "Unknown model" in ended.err
    assert "no real model" in ended.out
    with open_instance(workspace) as instance:
        checks = [
            (run.tags.get("dagster/partition"), entry.dagster_event.event_specific_data.passed)
            for run in instance.get_runs()
            for entry in instance.all_logs(run.run_id, DagsterEventType.ASSET_CHECK_EVALUATION)
            if entry.dagster_event.event_specific_data.check_name == "coverage"
        ]
    assert sorted(checks) == [("local:absent|suite", False), ("local:one|suite", False), ("mock|suite", True)]


def test_a_scan_that_fails_fails_its_cells_and_no_other(suite, tmp_path):
    (rules := tmp_path / "rules.yaml").write_text("rules: [{id: broken}]")
    config = {"semgrep_ruleset": str(rules)}
    vulnbench(
        "run", "--condition", "B1", "B3", "C1", *suite.flags, "--model", "mock", "--config", config, expect=1
    )
    assert sql("SELECT condition, status, error LIKE 'Semgrep%' FROM leaderboard ORDER BY 1") == [
        ("B1", "failed", True),
        ("B3", "complete", None),
        ("C1", "failed", True),
    ]


def test_scan_out_with_no_model_runs_the_scanner_alone(suite, tmp_path):
    saved = tmp_path / "scan.json"
    vulnbench(
        "run", "--condition", "C1", *suite.flags, "--config", BUILTIN, "--scan-out", saved, "--sample", 4
    )
    vulnbench("run", "--condition", "C1", *suite.flags, "--model", "mock", "--scan-in", saved, "--sample", 4)
    assert sql("SELECT condition, n_units, status FROM leaderboard ORDER BY 1") == [
        ("B1", 4, "complete"),
        ("C1", 4, "complete"),
    ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--source", "absent"], "does not exist"),
        (["--ground-truth", "absent.csv"], "does not exist"),
        (["--ground-truth", "other.csv"], "do not fit the source"),
        (["--ground-truth", "prose.txt"], "no labels of a known shape"),
        (["--config", '{"maxfiles": 2}'], "Did you mean 'max_files'"),
        (["--config", '{"max_files": "many"}'], "max_files"),
        (["--config", "{"], "not valid JSON"),
        (["--condition", "B33"], "Did you mean 'B3'"),
        (["--condition", "B1"], "builtin"),
        (["--model", "gpt"], "not a model spec"),
        (["--model", "local:a|b"], "cannot name a model"),
        (["--policy", "strikt"], "Did you mean 'strict'"),
        (["--sample", "-1"], "sample_files"),
        (["--concurrency", "0"], "--concurrency"),
        (["--target", "demo"], "either --target"),
        (["-o", "."], "Cannot write"),
        (["--checkpoint", "prose.txt"], "not a vulnbench checkpoint"),
        (["--frobnicate", "1"], "frobnicate"),
    ],
)
def test_bad_input_exits_2_before_any_work(workspace, suite, provider, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.csv").write_text("T1,xss,true,79\n")
    (tmp_path / "prose.txt").write_text("Dear reader,\n")
    good = {
        "--condition": "B3",
        "--model": "local:one",
        "--source": suite.source,
        "--ground-truth": suite.labels,
    }
    words = [word for pair in (good | dict([flags])).items() for word in pair]
    assert cause in vulnbench("run", *words, expect=2).err
    assert provider.asked == []
    assert not (workspace.state / "log").exists()


def test_dagster_starts_only_when_it_has_something_to_materialize(workspace, suite, provider):
    def is_idle(*more):
        ended = vulnbench("run", "--condition", "B3", "--model", "local:one", *suite.flags, *more)
        assert "B3 · local:one" in ended.out
        return "nothing ran" in ended.err

    assert [is_idle(), is_idle(), is_idle("--policy", "strict")] == [False, True, False]
    (suite.source / "case_001.py").write_text("def page_1():\n    pass\n")
    assert [is_idle(), is_idle()] == [False, True]
    workspace.database.unlink()
    assert is_idle() and workspace.database.exists()
    shutil.rmtree(workspace.state / "dagster")
    assert not is_idle()
    assert len(provider.asked) == suite.size + 1


def test_a_broken_models_file_is_refused_before_any_call(workspace, provider, suite):
    workspace.partitions.mkdir(exist_ok=True)
    (workspace.partitions / "models.toml").write_text("[mock]\ncutof = 2025-08-31\n")
    cell = ["--source", suite.source, "--ground-truth", suite.labels, "--condition", "B3"]
    assert "cutof" in vulnbench("run", *cell, "--model", "local:one", expect=2).err
    assert not provider.asked


def test_another_source_under_known_labels_is_announced(suite, tmp_path):
    cell = ["run", "--condition", "B3", "--model", "mock", "--ground-truth", suite.labels, "--source"]
    assert "takes its place" not in vulnbench(*cell, suite.source).err
    assert "takes its place" in vulnbench(*cell, shutil.copytree(suite.source, tmp_path / "fork")).err


def test_findings_of_mock_stay_marked_when_they_are_imported(suite, tmp_path):
    findings = tmp_path / "findings.json"
    vulnbench("run", "--condition", "B3", "--model", "mock", *suite.flags, "--findings-out", findings)
    assert "no real model" in vulnbench("score", findings, "--ground-truth", suite.labels).out
    assert sql("SELECT is_mock FROM leaderboard") == [(True,), (True,)]
