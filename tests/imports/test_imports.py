import pytest

from tests.support.imports import (
    realvuln_entry,
    realvuln_labels,
    saved,
    score_report,
    semgrep_report,
    semgrep_result,
)
from tests.support.suites import counts
from vulnbench_dagster.core.errors import BadInput

HIT = ("a/x.py", 20, 89)
SPELLINGS = [
    "{}",
    "./{}",
    "/build/{}",
    "C:\\My Code\\{}",
    "file:///src/{}",
    "file:///C:/My%20Code/{}",
    "..%2Fshop%2F{}",
]


@pytest.fixture
def score(workspace, tmp_path):
    namesakes = realvuln_labels(realvuln_entry(), realvuln_entry("v2", "b/x.py", real=False))
    labels = saved(tmp_path / "labels.json", namesakes)

    def score_content(content, **options):
        report = tmp_path / "out" if content is None else saved(tmp_path / "report.txt", content)
        return score_report(workspace, report, labels, **options)

    return score_content


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_of_a_path_is_the_labelled_file_and_not_its_namesake(score, spelling):
    [result] = score(semgrep_report((spelling.format("a/x.py"), 20, 89)))
    assert counts(result) == (1, 0, 0, 1)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_of_a_path_is_the_case_of_a_suite(workspace, suite, tmp_path, spelling):
    report = saved(tmp_path / "report.json", semgrep_report((spelling.format("case_001.py"), 2, 89)))
    assert counts(score_report(workspace, report, suite.labels)[0]) == (1, 0, 3, 4)


@pytest.mark.parametrize("content", [semgrep_report(), "file,line,cwe,message\n", []])
def test_a_report_with_no_findings_scores_as_such(score, content):
    [result] = score(content)
    assert (result.scorecard.status, counts(result)) == ("complete", (0, 0, 1, 1))
    assert (result.scorecard.metrics["precision"], result.scorecard.metrics["recall"]) == (None, 0)


def test_what_could_not_count_is_counted_and_shown(score):
    report = semgrep_report(HIT, ("a/x.py", 90, None), ("lib/y.py", 1, 79))
    report["results"].append(semgrep_result("b/x.py", 20, 89, is_ignored=True))
    [result] = score(report)
    assert counts(result) == (1, 2, 0, 1)
    assert [result.scorecard.metrics[name] for name in ("findings_without_cwe", "findings_outside")] == [1, 1]
    notes = " ".join(result.scorecard.notes)
    assert all(words in notes for words in ("suppressed", "name no CWE", "holds no label"))


def test_findings_that_miss_for_want_of_a_line_are_named(score):
    [result] = score(semgrep_report(("a/x.py", 0, 89)))
    assert counts(result) == (0, 1, 1, 1)
    assert "1 finding(s) name a labelled file but no line" in " ".join(result.scorecard.notes)


def test_a_file_that_the_scanner_gave_up_on_makes_the_result_incomplete(score):
    errors = [{"level": "warn", "type": "Timeout", "path": path} for path in ("b/x.py", "logo.png")]
    [result] = score(semgrep_report(HIT, errors=errors, paths={"scanned": ["a/x.py", "b/x.py"]}))
    assert (result.scorecard.status, result.evaluation.coverage) == ("incomplete", 0.5)
    assert counts(result) == (1, 0, 0, 1)


def test_a_scan_of_some_cases_says_so_and_their_folder_makes_it_a_sample(workspace, suite, tmp_path):
    scanned = ["case_001.py", "case_002.py"]
    report = saved(tmp_path / "report.json", semgrep_report((scanned[0], 2, 89), paths={"scanned": scanned}))
    [whole] = score_report(workspace, report, suite.labels)
    assert counts(whole) == (1, 0, 3, 4)
    assert whole.scorecard.notes[0].startswith("6 label(s) are in files that the tool did not examine")

    for file in suite.source.iterdir():
        if file.name not in scanned:
            file.unlink()
    [sample] = score_report(workspace, report, suite.labels, source=suite.source)
    assert (counts(sample), sample.evaluation.is_sample) == ((1, 0, 0, 1), True)
    assert "did not examine" not in " ".join(sample.scorecard.notes)


def test_the_source_settles_a_path_that_the_report_alone_cannot(score, tmp_path):
    report = semgrep_report(("old/a/x.py", 20, 89))
    assert counts(score(report)[0]) == (1, 0, 0, 1)
    for path in ("a/x.py", "b/x.py", "old/a/x.py"):
        saved(tmp_path / "source" / path, "pass\n")
    assert counts(score(report, source=tmp_path / "source")[0]) == (0, 1, 1, 1)


def test_a_changed_report_is_a_new_evaluation_and_the_same_one_is_not(score):
    reports = (semgrep_report(HIT), semgrep_report(HIT), semgrep_report(("b/x.py", 20, 89)))
    first, same, changed = (score(report)[0] for report in reports)
    assert first.evaluation.evaluation_id == same.evaluation.evaluation_id != changed.evaluation.evaluation_id
    assert counts(changed) == (0, 1, 1, 0)


def test_a_folder_of_repeats_in_number_order_without_their_companions(score, tmp_path):
    saved(tmp_path / "out" / "run-10.json", semgrep_report())
    saved(tmp_path / "out" / "run-9.json", semgrep_report(HIT))
    for number in (8, 9):
        saved(tmp_path / "out" / f"run-{number}.metrics.json", {"seconds": 3})
    assert [(each.evaluation.repeat, counts(each)[0]) for each in score(None)] == [(1, 1), (2, 0)]


def test_folders_name_their_tools_and_tool_picks_one(score, tmp_path):
    saved(tmp_path / "out" / "agent" / "run-1.json", {"results": [semgrep_result(*HIT)]})
    assert [each.evaluation.condition for each in score(None)] == ["agent"]
    saved(tmp_path / "out" / "rules" / "results.json", semgrep_report())
    assert [each.evaluation.condition for each in score(None)] == ["agent", "rules"]
    assert [each.evaluation.condition for each in score(None, tool="rules")] == ["rules"]
    with pytest.raises(BadInput, match="agent, rules"):
        score(None, tool="third")


def test_a_table_gets_the_translations_of_the_tool_that_it_is_said_to_be_from(workspace, tmp_path):
    labels = saved(tmp_path / "labels.csv", "T1,weakrand,true,330\n")
    report = saved(tmp_path / "report.csv", "file,cwe\nT1.java,338\n")
    found = [
        score_report(workspace, report, labels, tool=tool, policy="official") for tool in (None, "Semgrep")
    ]
    assert [counts(result)[0] for [result] in found] == [0, 1]


def test_a_folder_with_a_report_for_each_case_keeps_a_missing_case_in_the_score(workspace, suite, tmp_path):
    for case in ("case_001", "case_002"):
        saved(tmp_path / "out" / f"{case}.json", semgrep_report((f"{case}.py", 2, 89)))
    [result] = score_report(workspace, tmp_path / "out", suite.labels)
    assert (result.scorecard.status, counts(result)) == ("incomplete", (1, 1, 3, 3))
    assert "2 of 8 cases" in " ".join(result.scorecard.notes)
