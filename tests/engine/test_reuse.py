"""Only what has changed is done again."""

from tests.support.commands import sql
from tests.support.provider import Text
from tests.support.suites import counts, number_in, run_cell
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.workspace import Workspace


def test_the_same_cell_again_makes_no_call_and_stores_nothing(workspace, suite, provider):
    first, second = (run_cell(workspace, suite.target, "B3", "local:one") for _ in range(2))
    assert len(provider.asked) == 8
    assert first == second
    assert sql("SELECT count(*) FROM scorecards") == [(1,)]


def test_an_edited_file_costs_one_call(workspace, suite, provider):
    run_cell(workspace, suite.target, "B3", "local:one")
    (suite.source / "case_005.py").write_text("def page_5():\n    pass\n")
    result = run_cell(workspace, suite.target, "B3", "local:one")
    assert [number_in(asked.prompt) for asked in provider.asked[8:]] == [5]
    assert result.evaluation.input_tokens == 800


def test_a_corrected_label_is_scored_with_no_call_and_history_stays(workspace, suite, provider):
    first = run_cell(workspace, suite.target, "B3", "local:one")
    suite.labels.write_text(suite.labels.read_text().replace("case_002,sqli,false", "case_002,sqli,true"))
    second = run_cell(workspace, suite.target, "B3", "local:one")
    assert len(provider.asked) == 8
    assert first.evaluation == second.evaluation
    assert sql("SELECT tp + fn FROM scorecards ORDER BY scored_at") == [(4,), (5,)]
    assert sql("SELECT tp + fn FROM leaderboard") == [(5,)]


def test_new_weights_under_an_old_name_are_asked_again(workspace, suite, provider):
    run_cell(workspace, suite.target, "B3", "local:one")
    provider.models["one"] = "digest-3"
    assert run_cell(workspace, suite.target, "B3", "local:one").evaluation.model_identity.endswith("digest-3")
    assert len(provider.asked) == 16


def test_fresh_and_repeats_make_calls_of_their_own(workspace, suite, provider):
    run_cell(workspace, suite.target, "B3", "local:one", repeats=2)
    run_cell(workspace, suite.target, "B3", "local:one", fresh_since=now())
    assert len(provider.asked) == 24


def test_a_larger_sample_pays_only_for_its_new_files_and_replaces_no_full_run(workspace, suite, provider):
    for size, calls in ((2, 2), (6, 6), (0, 8), (4, 8), (100, 8)):
        result = run_cell(workspace, suite.target, "B3", "local:one", {"sample_files": size})
        assert (len(provider.asked), sum(counts(result))) == (calls, min(size or 8, 8))
    assert sql("SELECT n_units, is_sample FROM leaderboard ORDER BY 1") == [
        (2, True),
        (4, True),
        (6, True),
        (8, False),
    ]


def test_a_checkpoint_resumes_in_another_workspace(workspace, suite, provider, tmp_path):
    checkpoint = tmp_path / "calls.jsonl"
    run_cell(workspace, suite.target, "B3", "local:one", checkpoint=checkpoint)
    result = run_cell(Workspace(tmp_path / "other"), suite.target, "B3", "local:one", checkpoint=checkpoint)
    assert (len(provider.asked), result.evaluation.input_tokens) == (8, 800)


def test_a_cell_that_stays_incomplete_is_stored_once(workspace, suite, provider):
    (suite.source / "case_001.py").write_bytes(b"\0\1")
    first, second = (run_cell(workspace, suite.target, "B3", "local:one") for _ in range(2))
    assert first.scorecard.status == "incomplete"
    assert first == second


def test_a_bad_reply_stays_on_the_bill(workspace, suite, provider):
    replies = [Text("prose")]
    provider.script = lambda asked: replies.pop() if replies else {"findings": []}
    for _ in range(2):
        run_cell(workspace, suite.target, "B3", "local:one")
    assert sql("SELECT count(*), sum(input_tokens) FROM model_calls") == [(9, 900)]
