import json
import os

import pytest
from dagster import AssetKey

from tests.support.commands import sql, vulnbench
from tests.support.imports import figures, realvuln_labels, saved, scored, semgrep_report
from tests.support.needs import shared_data
from vulnbench_dagster.plumbing.files import MAX_INPUT_BYTES
from vulnbench_dagster.resources.instance import open_instance

HIT = ("a/x.py", 20, 89)
ENTITY = '<!DOCTYPE r [<!ENTITY e "text">]><OWASPZAPReport><site name="&e;"/></OWASPZAPReport>'


@pytest.fixture
def labels(tmp_path):
    return saved(tmp_path / "shop" / "ground-truth.json", realvuln_labels())


def refusal(workspace, *arguments):
    ended = vulnbench("score", *arguments, expect=2)
    assert not ended.out
    assert not list(workspace.state.glob("log/*"))
    return ended.err


def test_a_report_becomes_an_evaluation_with_lineage_beside_a_run(workspace, suite, tmp_path):
    vulnbench("run", "--condition", "B3", "--model", "mock", *suite.flags)
    report = suite.semgrep_report(tmp_path / "report.json")
    [record], ended = scored(workspace, "score", report, "--ground-truth", suite.labels, "--tool", "mine")
    assert (figures(record), record["cost_usd"]) == ((4, 4, 0, 0), None)
    assert "mine" in ended.out
    assert sql("SELECT target, condition FROM leaderboard ORDER BY 2") == [("suite", "B3"), ("suite", "mine")]
    [(kept,)] = sql("SELECT trace->>'$.raw_output[0]' FROM evaluations WHERE condition = 'mine'")
    assert (workspace.state / "scans" / kept).read_bytes() == report.read_bytes()
    with open_instance(workspace) as instance:
        for name in ("findings", "scorecard"):
            event = instance.get_latest_materialization_event(AssetKey(["imported", name]))
            assert event.asset_materialization.partition == "suite"
            assert event.run_id == record["provenance"]["dagster_run_id"]

    [again], _ = scored(workspace, "score", report, "--target", "suite", "--tool", "mine")
    assert again["scorecard_id"] == record["scorecard_id"]


def test_a_folder_of_apps_names_the_missing_one_and_adds_up_its_notes(workspace, tmp_path):
    for app in ("shop", "shop-admin", "wiki"):
        saved(tmp_path / "labels" / app / "ground-truth.json", realvuln_labels(app=app))
    for app in ("shop", "shop-admin"):
        saved(tmp_path / "out" / f"semgrep-{app}.json", semgrep_report(HIT, ("b/x.py", 20, 89)))
    saved(tmp_path / "out" / "summary.json", {"took": 3})
    records, ended = scored(workspace, "score", tmp_path / "out", "--ground-truth", tmp_path / "labels")
    assert {each["target"]: figures(each) for each in records} == {
        "shop": (1, 1, 0, 0),
        "shop-admin": (1, 1, 0, 0),
    }
    assert "2 of 3 apps" in ended.out
    assert "for want of a result: wiki" in ended.out
    assert "2 finding(s) are in a file or on a route that holds no label" in ended.out
    assert "summary.json" in ended.err


def test_a_scanner_that_did_not_run_gets_no_score(workspace, labels, tmp_path):
    error = {"level": "error", "type": "SemgrepError", "message": "Failed to download the rules"}
    report = saved(tmp_path / "report.json", semgrep_report(errors=[error]))
    [record], ended = scored(workspace, "score", report, "--ground-truth", labels, expect=1)
    assert (record["status"], record["metrics"]["tp"], record["n_findings"]) == ("failed", None, None)
    assert "Failed to download the rules" in ended.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("Segmentation fault\n", "no report of a known shape. It starts with 'Segmentation fault'"),
        ("file,line,cwe\na/x.py,20,89\nTotal,20,89\n", "line 3: a row of totals"),
        ({"issues": [], "status": "crashed"}, "no report of a known shape"),
        ([1, 2], "no report of a known shape"),
        ("<html></html>", "is a web page"),
        (json.dumps(semgrep_report(HIT))[:-20], "cut off"),
        ('<OWASPZAPReport><site name="a"><alerts>', "cut off"),
        ('file,line,cwe,message\na/x.py,20,89,"half a', "line 2: a quote is misplaced or cut off"),
        ({"results": [{"check_id": "rule"}]}, "lacks 'path'"),
        ("[" * 100_000, "not valid JSON"),
        (ENTITY, "Entities"),
        (semgrep_report(("other/app.js", 20, 89)), "fits the labels: the first is other/app.js"),
        (semgrep_report(("b/x.py", 20, 89)), "fits the labels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_report_is_refused_with_its_cause(workspace, labels, tmp_path, content, cause):
    message = refusal(workspace, saved(tmp_path / "report.out", content), "--ground-truth", labels)
    assert "report.out" in message
    assert cause in message


def test_one_bad_report_in_a_folder_fails_alone(workspace, labels, tmp_path):
    saved(tmp_path / "out" / "run-1.json", semgrep_report(HIT))
    saved(tmp_path / "out" / "run-2.json", '{"results": [')
    records, ended = scored(workspace, "score", tmp_path / "out", "--ground-truth", labels, expect=1)
    assert [(each["status"], each["metrics"]["tp"]) for each in records] == [
        ("complete", 1),
        ("failed", None),
    ]
    assert "run-2.json is not valid JSON" in ended.err


def test_a_file_past_the_limit_is_refused_unread(workspace, labels, tmp_path):
    report = saved(tmp_path / "report.json", semgrep_report(HIT))
    huge = saved(tmp_path / "huge.json", "")
    os.truncate(huge, MAX_INPUT_BYTES + 1)
    assert "limit of 1 GB" in refusal(workspace, huge, "--ground-truth", labels)
    assert "limit of 1 GB" in refusal(workspace, report, "--ground-truth", huge)


def test_a_pipe_is_refused(workspace, labels, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "Save it to a file" in refusal(workspace, tmp_path / "pipe", "--ground-truth", labels)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--policy", "realvul"], "Did you mean 'realvuln'"),
        (["--kind", "owsap"], "Did you mean 'owasp'"),
        (["--kind", "smartbugs"], "not a SmartBugs list"),
        (["--tool", "B1"], "names a condition"),
        (["--target", "demo"], "either --ground-truth"),
        (["--only", "wiki"], "Unknown app 'wiki'"),
        (["--source", "/no/such/folder"], "/no/such/folder"),
        (["--config", '{"typo": 1}'], "typo"),
        (["-o", "."], "Cannot write"),
    ],
)
def test_a_bad_flag_is_refused(workspace, labels, tmp_path, flags, cause):
    report = saved(tmp_path / "report.json", semgrep_report(HIT))
    assert cause in refusal(workspace, report, "--ground-truth", labels, *flags)


def test_report_and_labels_the_wrong_way_round(workspace, labels, tmp_path):
    report = saved(tmp_path / "report.json", semgrep_report(HIT))
    assert "no labels of a known shape" in refusal(workspace, labels, "--ground-truth", report)


def test_a_python_report_does_not_fit_the_java_suite_whose_case_names_it_shares(workspace):
    report = shared_data("owasp-python/BenchmarkPython-Bandit.sarif")
    labels = shared_data("owasp-java/expectedresults-1.2.csv")
    assert "for the java suite" in refusal(workspace, report, "--ground-truth", labels)
