"""Reports that were once misread. Each file in `cases` stands for a kind of fault."""

import json
from pathlib import Path

import pytest

from tests.support.imports import saved, score_report, semgrep_report
from tests.support.suites import counts
from vulnbench_dagster.core.errors import BadInput

CASES = Path(__file__).parent / "cases"
HIT = ("app/db.py", 40, 89)


@pytest.fixture
def score(workspace, tmp_path):
    def score_case(report, old="", new="", **options):
        if isinstance(report, str):
            report = saved(tmp_path / report, (CASES / report).read_text().replace(old, new))
        elif not isinstance(report, Path):
            report = saved(tmp_path / "report.json", report)
        return score_report(workspace, report, CASES / "labels.json", **options)

    return score_case


def ended(results):
    return [(each.evaluation.condition, each.scorecard.status, counts(each)[0]) for each in results]


@pytest.mark.parametrize(
    ("case", "status", "tp", "fp"),
    [
        ("one-result-two-places.sarif", "complete", 2, 0),
        ("null-relationship.sarif", "complete", 1, 1),
        ("informational.sarif", "complete", 1, 0),
        ("unsuccessful-since-bugs-found.sarif", "complete", 1, 0),
        ("timeout-as-notification.sarif", "incomplete", 1, 0),
        ("only-a-dockerfile.json", "complete", 0, 1),
        ("bearer.json", "complete", 1, 0),
    ],
)
def test_each_case(score, case, status, tp, fp):
    [result] = score(case)
    assert (result.scorecard.status, *counts(result)[:2]) == (status, tp, fp)


def test_for_other_tools_the_places_of_a_result_are_one_bug(score):
    [result] = score("one-result-two-places.sarif", "nodejsscan", "Acme")
    assert (result.evaluation.n_findings, counts(result)[1]) == (1, 0)


def test_a_run_of_spotbugs_that_had_errors_is_still_incomplete(score):
    [result] = score("unsuccessful-since-bugs-found.sarif", '"exitCode": 1', '"exitCode": 5')
    assert result.scorecard.status == "incomplete"


@pytest.mark.parametrize(
    ("kind", "text", "status"),
    [
        ("Timeout", "Timeout when running sql on app/orders.py:\n ", "incomplete"),
        ("Syntax error", "Syntax error at line app/orders.py:2:\n `=` was unexpected", "complete"),
        ("Timeout", "Timeout when running sql on logo.png:\n ", "complete"),
    ],
)
def test_one_scan_of_semgrep_ends_the_same_in_sarif_and_in_json(score, kind, text, status):
    log = json.loads((CASES / "timeout-as-notification.sarif").read_text())
    notice = {"descriptor": {"id": kind}, "level": "warning", "message": {"text": text}}
    log["runs"][0]["invocations"][0]["toolExecutionNotifications"] = [notice]
    error = {"level": "warn", "type": kind, "path": "logo.png" if "logo" in text else "app/orders.py"}
    [sarif], [own] = score(log), score(semgrep_report(HIT, errors=[error]))
    assert sarif.scorecard.status == own.scorecard.status == status
    assert (sarif.evaluation.coverage, sarif.scorecard.notes) == (
        own.evaluation.coverage,
        own.scorecard.notes,
    )


def test_coverage_is_of_the_labelled_files_where_a_report_lists_only_its_failures(score):
    assert score("timeout-as-notification.sarif")[0].evaluation.coverage == pytest.approx(2 / 3)


@pytest.mark.parametrize("path", ["Dockerfile", "setup.py", "app/other.py"])
def test_a_tool_may_find_nothing_in_any_labelled_file(score, path):
    [result] = score(semgrep_report((path, 3, 89)))
    assert counts(result)[:2] == (0, 1)
    assert "holds no label" in " ".join(result.scorecard.notes)


@pytest.mark.parametrize("path", ["Main.java", "other_app/views.py"])
def test_a_report_that_seems_to_be_about_another_app_is_refused(score, path):
    with pytest.raises(BadInput, match="--source"):
        score(semgrep_report((path, 3, 89)))


@pytest.mark.parametrize("more", ["", '"project": "shop", '])
def test_a_list_of_findings_is_not_scabenchs_for_having_titles(score, more):
    with pytest.raises(BadInput, match="no report of a known shape"):
        score("unknown-tool.json", '"findings"', f'{more}"findings"')


@pytest.mark.parametrize("content", [[], {"results": []}, {"version": "1", "findings": []}])
def test_an_empty_report_that_names_no_tool_gets_no_tools_name(score, content):
    assert ended(score(content)) == [("unnamed", "complete", 0)]


def test_a_bad_repeat_is_a_failed_run_of_its_tool_and_the_rest_are_scored(score, tmp_path):
    saved(tmp_path / "out" / "run-1.json", semgrep_report(HIT))
    saved(tmp_path / "out" / "run-2.json", '{"results": [')
    saved(tmp_path / "out" / "run-3.json", {"error": "no licence"})
    saved(tmp_path / "out" / "run-4.json", semgrep_report(("other_app/views.py", 3, 89)))
    saved(tmp_path / "out" / "run-5.json", [])
    results = score(tmp_path / "out")
    failed = ("semgrep", "failed", None)
    assert ended(results) == [("semgrep", "complete", 1), failed, failed, failed, ("semgrep", "complete", 0)]
    assert "run-2.json is not valid JSON" in results[1].scorecard.error


def test_a_bad_file_is_not_charged_to_another_tool_and_a_stray_one_is_no_run(score, tmp_path):
    saved(tmp_path / "out" / "semgrep.json", semgrep_report(HIT))
    saved(tmp_path / "out" / "bandit.json", '{"results": [')
    saved(tmp_path / "out" / "package.json", {"name": "shop"})
    assert ended(score(tmp_path / "out")) == [("bandit", "failed", None), ("semgrep", "complete", 1)]


def test_a_folder_of_only_bad_reports_is_refused(score, tmp_path):
    saved(tmp_path / "out" / "run-1.json", '{"results": [')
    with pytest.raises(BadInput, match="cut off"):
        score(tmp_path / "out")
