import json

import pytest

from tests.support.audits import project
from tests.support.commands import vulnbench
from tests.support.imports import realvuln_labels, saved, semgrep_report, semgrep_result, stored_and_scored
from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.imports.baselines import benchmarks, published

HIT = ("a/x.py", 20, 89)


@pytest.fixture
def realvuln(tmp_path):
    root = tmp_path / "Real-Vuln-Benchmark"
    for app in ("realvuln-pygoat", "realvuln-vampi"):
        labels = realvuln_labels(app=app)
        labels["findings"][0]["id"] = app
        saved(root / "ground-truth" / app / "ground-truth.json", labels)
        runs = root / "scan-results" / app
        saved(runs / "snyk" / "results.json", {"results": []})
        saved(runs / "newcomer" / "results.json", {"results": [semgrep_result(*HIT)]})
        saved(runs / "agent" / "run-1.json", {"results": [semgrep_result(*HIT)]})
        for number, status in enumerate(("success", "timeout"), 1):
            facts = {"model": "gpt-x", "cost_usd": 0.5, "exit_status": status}
            saved(runs / "agent" / f"run-{number}.metrics.json", facts)
    return root


def results_of(workspace, name, folder, only=(), tools=(), **settings):
    context = Context(workspace, Settings(**settings))
    apps, submissions = published(context, name, folder, only, tools)
    return stored_and_scored(context.with_targets(*filter(None, apps.values())), submissions)


def test_the_command_stores_every_run_once_credited_and_beside_the_users_own(workspace, realvuln, tmp_path):
    output = tmp_path / "out.json"
    ended = vulnbench("baselines", "add", "realvuln", "--checkout", realvuln, "-o", output)
    assert "agent model 2 4 2 $2.00" in " ".join(ended.out.split())
    records = json.loads(output.read_text())
    assert {(each["condition"], each["kind"], each["model"]) for each in records} == {
        ("agent", "model", "gpt-x"),
        ("newcomer", None, None),
        ("snyk", "scanner", None),
    }
    assert {each["target"] for each in records} == {"realvuln-pygoat", "realvuln-vampi"}
    for each in records:
        assert all(word in " ".join(each["notes"]) for word in ("Imported from RealVuln", "unblinded"))

    again = results_of(workspace, "realvuln", realvuln)
    assert {each.evaluation.evaluation_id for each in again} == {each["evaluation_id"] for each in records}
    report = saved(tmp_path / "own.json", semgrep_report(HIT))
    [own] = Workspace(workspace.root).score(report, target="realvuln-pygoat", tool="snyk")
    assert own.stored.evaluation.slot not in {each.evaluation.slot for each in again}


def test_a_bundle_keeps_the_credit_and_the_reports_then_bring_their_words(workspace, realvuln, tmp_path):
    results_of(workspace, "realvuln", realvuln, ["vampi"], ["newcomer"])
    vulnbench("export", "-o", tmp_path / "a.bundle")
    theirs = Workspace(tmp_path / "theirs")
    theirs.import_bundle(tmp_path / "a.bundle")
    assert "Imported from RealVuln" in theirs.sql("SELECT trace->>'credit' FROM evaluations").item()
    [again] = results_of(theirs.folders, "realvuln", realvuln, ["vampi"], ["newcomer"])
    assert "abridged" not in again.evaluation.trace


def test_apps_and_tools_can_be_picked(workspace, realvuln):
    [result] = results_of(workspace, "realvuln", realvuln, ["vampi"], ["snyk"])
    assert str(result.evaluation.cell) == "realvuln-vampi · snyk"


@pytest.mark.parametrize(
    ("name", "more", "cause"),
    [
        ("realvlun", {}, "realvuln"),
        ("realvuln", {"tools": ["snyc"]}, "snyk"),
        ("owasp", {}, "no checkout of owasp"),
        ("owasp", {"only": ["BenchmarkGo"]}, "BenchmarkJava"),
    ],
)
def test_bad_input_is_refused(workspace, realvuln, name, more, cause):
    with pytest.raises(BadInput, match=cause):
        results_of(workspace, name, realvuln, **more)


def test_owasps_results_land_on_the_target_that_the_catalog_installs(workspace):
    root = workspace.root / "targets" / "BenchmarkPython"
    saved(root / "expectedresults-0.1.csv", "BenchmarkTest00001,sqli,true,89\n")
    saved(root / "results" / "scan.json", semgrep_report(("testcode/BenchmarkTest00001.py", 2, 89)))
    [result] = results_of(workspace, "owasp", None, ["BenchmarkPython"])
    assert (str(result.evaluation.cell), result.scorecard.metrics["tp"]) == ("BenchmarkPython · semgrep", 1)


def test_scabenchs_results_say_their_model_and_tokens_and_no_cost(workspace, tmp_path):
    [scabench] = benchmarks()["scabench"]
    saved(tmp_path / scabench.ground_truth, [project("vault"), project("kiln")])
    findings = [{"title": "bug 1", "description": "Its cause.", "reported_by_model": "gpt-x"}]
    report = {
        "project": "vault",
        "findings": findings,
        "token_usage": {"input_tokens": 7, "output_tokens": 3},
    }
    saved(tmp_path / scabench.results / "baseline_vault.json", report)
    [result] = results_of(workspace, "scabench", tmp_path, judge="mock")
    run = result.evaluation
    assert (run.target, run.kind, run.model, run.input_tokens, run.cost_usd) == (
        "vault",
        "model",
        "gpt-x",
        7,
        None,
    )
