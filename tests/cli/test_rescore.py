import shutil

import pytest

from tests.support.commands import sql, vulnbench
from tests.support.imports import figures, saved, score_report, scored, semgrep_report
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.targets import remember


def test_a_corrected_label_is_scored_with_no_model_and_no_source(workspace, provider, suite):
    [before], _ = scored(workspace, "run", "--condition", "B3", "--model", "api:openai:one", *suite.flags)
    calls = len(provider.asked)
    shutil.rmtree(suite.source)
    suite.labels.write_text(suite.labels.read_text().replace("case_002,sqli,false", "case_002,sqli,true"))
    [after], _ = scored(workspace, "rescore")
    assert len(provider.asked) == calls
    assert after["evaluation_id"] == before["evaluation_id"]
    assert [sum(figures(each, "tp fn")) for each in (before, after)] == [4, 5]
    assert sql("SELECT count(*), count(DISTINCT label_hash) FROM scorecards") == [(2, 2)]
    assert sql("SELECT scorecard_id FROM leaderboard") == [(after["scorecard_id"],)]


@pytest.fixture
def labels(workspace, tmp_path):
    """Those of the target `app`, on which a report names CWE-23 where they say CWE-22."""
    labels = saved(tmp_path / "labels.json", [{"cwe": 22, "location": "a/x.py:20"}])
    remember(workspace, Target(name="app", ground_truth=labels))
    score_report(workspace, saved(tmp_path / "report.json", semgrep_report(("a/x.py", 20, 23))), labels)
    return labels


def test_another_policy_stays_when_the_labels_move_to_another_file(workspace, labels, tmp_path):
    [related], _ = scored(workspace, "rescore", "--policy", "related")
    moved = saved(tmp_path / "moved.csv", "cwe,location\n22,a/x.py:20\n79,a/x.py:90\n")
    [again], _ = scored(workspace, "rescore", "--ground-truth", moved)
    assert (figures(related), figures(again)) == ((1, 0, 0, 0), (1, 0, 1, 0))
    assert sql("SELECT policy, tp FROM scorecards ORDER BY scored_at") == [
        ("strict", 0),
        ("related", 1),
        ("related", 1),
    ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--policy", "litmus"], "no policy 'litmus'"),
        (["--condition", "semgerp"], "Did you mean 'semgrep'"),
        (["--evaluation", "0123"], "no evaluation with the id"),
    ],
)
def test_a_bad_flag_is_refused(labels, flags, cause):
    assert cause in vulnbench("rescore", *flags, expect=2).err


def test_labels_that_are_another_apps_or_broken_leave_the_score_as_it_was(labels, tmp_path):
    other = saved(tmp_path / "other.json", [{"cwe": 22, "location": "wiki/page.js:1"}])
    assert "fits the labels" in vulnbench("rescore", "--ground-truth", other, expect=2).err
    labels.write_text("[{")
    assert "cut off" in vulnbench("rescore", expect=2).err
    assert sql("SELECT count(*) FROM scorecards") == [(1,)]


def test_an_empty_workspace():
    assert "no evaluations yet" in vulnbench("rescore", expect=2).err
