"""One set of standings, in the API, the terminal, SQL, `compare` and the report."""

import json
import shutil
from dataclasses import replace

import pytest

from tests.support.commands import vulnbench
from tests.support.made_up import made_up, make_app
from tests.support.results import written
from tests.support.studies import REAL, SAFE
from vulnbench_dagster import Workspace
from vulnbench_dagster.cli.render.standings import print_results
from vulnbench_dagster.core.evaluation import new_id, now
from vulnbench_dagster.reports.stored import Stored
from vulnbench_dagster.store.saving import save_scorecard
from vulnbench_dagster.store.selection import Selection


def rows(*names, **filters):
    found = Workspace().leaderboard(**filters)
    return [tuple(getattr(row, name) for name in names) for row in found]


def sql(query):
    return Workspace().sql_rows(query).rows


def report(tmp_path):
    Workspace().report(output=tmp_path / "report.md")
    return (tmp_path / "report.md").read_text()


@pytest.fixture
def app(tmp_path):
    return make_app(tmp_path, "app", 40)


def test_a_timed_out_app_counts_as_misses_and_costs_no_rank(workspace, tmp_path):
    apps = [make_app(tmp_path, f"app{number}", 8) for number in range(5)]
    for number, app in enumerate(apps):
        made_up(workspace, app, "steady", [1])
        made_up(workspace, app, "agent", [1, 3, 5, 7] if number else None, model="m", cost_usd=2.0)
        if number > 1:
            made_up(workspace, app, "partial", [1])
    records, ended = written(tmp_path, "leaderboard")
    pool = {row["condition"]: row for row in records if row["n_targets"] == 5}
    assert [(name, row["rank"], row["coverage"]) for name, row in pool.items()] == [
        ("agent", 1, 0.8),
        ("steady", 2, 1),
        ("partial", 2, 0.6),
    ]
    agent = pool["agent"]
    assert (agent["metrics"]["tp"], agent["metrics"]["fn"], agent["score"]) == (16, 4, pytest.approx(32 / 36))
    assert (agent["cost_usd"], agent["usd_per_bug"], agent["stale"]) == (10, 10 / 16, False)
    assert len(records) == 13 + 3
    assert "agent · m (80% finished, 4 of 5 targets)" in ended.out
    assert sql("SELECT detector, rank FROM standings WHERE n_targets = 5")[0] == ("agent · m", 1)
    assert rows("rank", "score", targets=["app0"], models=["m"]) == [(None, None)]

    # Five apps say nothing of others, and much of themselves.
    record, ended = written(tmp_path, "compare", "steady", "agent")
    assert (record["verdict"], record["general_verdict"], record["n_cases"]) == ("b_better", None, 32)
    assert "is better on these 4 targets" in ended.out


def test_an_app_that_one_detector_alone_met_is_held_against_no_other(workspace, tmp_path):
    first, second, private = (make_app(tmp_path, name, 4) for name in ("first", "second", "private"))
    for name in "abc":
        for app in (first, second, *[private] * (name == "a")):
            made_up(workspace, app, name, [1])
    assert rows("n_targets", "coverage")[-3:] == [(2, 1)] * 3


def test_an_app_that_nearly_half_met_joins_the_pool(workspace, tmp_path):
    first, second, later = (make_app(tmp_path, name, 2) for name in ("first", "second", "later"))
    for name in "abcde":
        for app in (first, second, *[later] * (name in "ab")):
            made_up(workspace, app, name, [1])
    pooled = [row for row in rows("n_targets", "coverage") if row[0] > 1]
    assert pooled == [(3, 1)] * 2 + [(3, pytest.approx(2 / 3))] * 3


def test_a_pool_credits_published_results(workspace, tmp_path):
    for app in (make_app(tmp_path, name, 2) for name in ("first", "second")):
        made_up(workspace, app, "tool", [1], trace={"credit": "Imported from a benchmark."})
    assert Workspace().leaderboard().tables[-1].notes == ["Imported from a benchmark."]


def test_repeats_give_one_mean_everywhere(workspace, app):
    for repeat, cases in enumerate([REAL, REAL[:5], None], 1):
        made_up(workspace, app, "agent", cases, model="m", repeat=repeat)
    expected = [(pytest.approx((1 + 0.4 + 0) / 3), 3, pytest.approx(2 / 3))]
    assert sql("SELECT score, repeats, coverage FROM leaderboard") == expected
    assert rows("score", "repeats", "coverage") == expected
    made_up(workspace, app, "agent", REAL, model="m", prompt_version="new")
    assert sql("SELECT score, repeats FROM leaderboard") == rows("score", "repeats") == [(1, 1)]


@pytest.mark.parametrize(("cases", "broken", "how"), [(None, (), "failed"), (REAL, REAL[2:], "incomplete")])
def test_a_rerun_that_goes_wrong_hides_no_result(workspace, app, tmp_path, capsys, cases, broken, how):
    made_up(workspace, app, "base", REAL)
    good = made_up(workspace, app, "tool", REAL)
    for _ in range(2):
        bad = made_up(workspace, app, "tool", cases, broken=broken)
        for baseline in ("base", "tool,previous"):
            assert (
                f"ended {how}" in vulnbench("compare", baseline, "tool", "--fail-on-regression", expect=1).err
            )
    assert sql("SELECT score, rerun_error FROM leaderboard WHERE condition = 'tool'") == [
        (1, bad.evaluation.error)
    ]
    assert rows("score", "rank", "marks", conditions=["tool"]) == [(1, 1, (f"rerun {how}",))]
    assert f"tool, a later run {how}: " in report(tmp_path)
    assert Selection(condition=["tool"]).evaluations(workspace) == [good.evaluation]
    capsys.readouterr()
    print_results([Stored(workspace, bad.evaluation, bad.scorecard)])
    assert f"tool (rerun {how}) 1.000" in " ".join(capsys.readouterr().out.split())


def test_an_outage_is_no_worse_detector_and_no_pass(workspace, app, tmp_path):
    made_up(workspace, app, "base", REAL)
    made_up(workspace, app, "down", REAL, broken=range(11, 41))
    record, ended = written(tmp_path, "compare", "base", "down", "--fail-on-regression", expect=1)
    assert (record["verdict"], record["n_cases"], record["only_a_finished"]) == ("tie", 10, 30)
    assert "30 cases that only A finished" in ended.out
    assert "down did not finish 30 cases" in ended.err
    assert rows("detector", "rank", "coverage") == [("base", 1, 1), ("down", 2, 0.25)]


def test_a_narrower_result_narrows_compare_in_so_many_words(workspace, app, tmp_path):
    made_up(workspace, app, "whole", REAL)
    made_up(workspace, make_app(tmp_path, "other", 4), "whole", [1])
    made_up(workspace, app, "part", REAL, only=range(1, 9))
    said = vulnbench("compare", "whole", "part").out
    assert "32 cases that only A finished" in said
    assert "left out for want of the other's result: other" in said


@pytest.mark.parametrize(
    "view",
    [
        lambda folder: sql("SELECT tp FROM leaderboard WHERE condition = 'a'")[0][0] == 19,
        lambda folder: (
            json.loads(sql("SELECT metrics FROM standings WHERE condition = 'a'")[0][0])["tp"] == 19
        ),
        lambda folder: rows("metrics", conditions=["a"])[0][0]["tp"] == 19,
        lambda folder: Workspace().compare("a", "b").records[0]["score_a"] == pytest.approx(38 / 39),
        lambda folder: (text := report(folder)).count("## app") == 1 and "| a | 0.974 |" in text,
    ],
    ids=["sql", "sql standings", "leaderboard", "compare", "report"],
)
def test_after_a_change_of_labels_no_view_shows_the_old_figure(workspace, app, tmp_path, view):
    made_up(workspace, app, "a", REAL)
    made_up(workspace, app, "b", SAFE)
    assert sql("SELECT max(score) FROM standings") == [(1,)]
    app.ground_truth.write_text(app.ground_truth.read_text().replace("True", "False", 1))
    assert view(tmp_path)
    assert sql("SELECT tp FROM scorecards WHERE condition = 'a' ORDER BY scored_at") == [(20,), (19,)]


@pytest.mark.parametrize("only", [None, range(1, 9)], ids=["whole", "sample"])
def test_a_result_on_other_source_is_stale_and_not_set_beside_a_current_one(workspace, app, tmp_path, only):
    made_up(workspace, app, "old", REAL, only=only)
    assert sql("SELECT stale FROM leaderboard") == [(False,)]
    (app.source / "case_001.py").write_text("changed = 1\n")
    assert sql("SELECT stale FROM leaderboard") == rows("stale") == [(True,)]
    made_up(workspace, app, "new", REAL[:3])
    assert rows("detector", "rank", "stale") == [("new", 1, False), ("old", None, True)]
    assert "old is stale. The source has changed" in vulnbench("compare", "old", "new", expect=2).err
    assert "Stale: old." in report(tmp_path)


def test_source_and_labels_that_are_gone_leave_the_newest_as_the_measure(workspace, app):
    made_up(workspace, app, "old", REAL)
    (app.source / "case_001.py").write_text("changed = 1\n")
    made_up(workspace, app, "new", REAL[:3])
    shutil.rmtree(app.source)
    app.ground_truth.unlink()
    assert rows("detector", "stale") == [("new", False), ("old", True)]


def test_results_under_several_policies_share_one_table_and_keep_their_own(workspace, app):
    for name, policy in (("a", "realvuln"), ("b", "realvuln"), ("mine", None)):
        made_up(workspace, app, name, REAL, policy=policy)
    assert rows("policy", "rank") == [("realvuln", 1)] * 3
    assert rows("policy", policy="related") == [("related",)] * 3
    assert sql("SELECT policy FROM scorecards ORDER BY condition") == [("realvuln",)] * 2 + [("strict",)]


def test_the_old_default_gives_way_and_a_chosen_policy_stays(workspace, suite):
    made_up(workspace, suite.target, "chosen", REAL, policy="official")
    for name, policy in (("default", "official"), ("other", "strict")):
        result = made_up(workspace, suite.target, name, REAL, policy=policy)
        released = {
            "default_policy": None,
            "scoring_hash": "0.1",
            "scorecard_id": new_id(),
            "scored_at": now(),
        }
        save_scorecard(workspace, replace(result, scorecard=replace(result.scorecard, **released)))
    assert sql("SELECT condition, policy FROM leaderboard ORDER BY 1") == [
        ("chosen", "official"),
        ("default", "related"),
        ("other", "strict"),
    ]
    assert sql("SELECT count(*) FROM scorecards") == [(6,)]


def test_bad_input(workspace, app):
    assert "no results yet" in vulnbench("leaderboard", expect=2).err
    assert not workspace.state.exists()
    made_up(workspace, app, "tool", REAL)
    assert "Did you mean 'tool'" in vulnbench("leaderboard", "--condition", "tol", expect=2).err
    assert "Did you mean 'strict'" in vulnbench("leaderboard", "--policy", "strikt", expect=2).err
