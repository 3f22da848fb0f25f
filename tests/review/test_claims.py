import json

import pytest

from tests.support.commands import vulnbench
from tests.support.provider import Status
from tests.support.reviews import CODE
from tests.support.suites import run_cell
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.review.desk import Answer
from vulnbench_dagster.review.summary import is_settled, shares_of


def test_with_no_labels_a_run_stores_findings_and_shows_the_overlap(app, workspace, tmp_path):
    assert app.report("one", *range(2, 120, 20)).metrics["tp"] is None
    ended = vulnbench("run", "--target", "shop", "--condition", "B3", "--model", "mock", "-o", tmp_path / "o")
    (result,) = json.loads((tmp_path / "o").read_text())
    assert result["status"] == "complete" and result["n_findings"]
    assert set(result["metrics"].values()) == {None}
    assert f"one ({result['n_findings']})" in ended.out
    app.decide(app.desk().pool().members[0].findings.popitem()[0].line, "real")
    again = run_cell(workspace, find_target(workspace, "shop"), "B3", "mock")
    assert (again.evaluation.evaluation_id, again.scorecard.metrics["tp"]) == (result["evaluation_id"], 1)


def test_nearby_findings_of_one_class_are_one_claim_but_never_two_of_one_detector(app):
    app.report("one", 2, 22, 23)
    app.report("two", 1, (2, 79), 23, 42)
    assert app.open_lines() == [1, 2, 22, 23, 42]
    app.decide(2, "real")
    app.decide(22, "false")
    assert app.open_lines() == [2, 23, 42]
    assert app.counts() == {"one": (1, 1, 0), "two": (1, 0, 0)}


def test_open_and_unsure_claims_are_neither_right_nor_wrong_and_bound_the_score(app):
    app.report("one", 2, 22, 42, 62)
    app.report("two", 82, 102)
    for line, verdict in {2: "real", 22: "false", 42: "unsure", 82: "real"}.items():
        app.decide(line, verdict)
    card = app.scorecards()["one"]
    names = "tp fp fn unreviewed share_reviewed f1 f1_least f1_most"
    assert [card.metrics[name] for name in names.split()] == [1, 1, 1, 2, 0.5, 0.5, 2 / 6, 6 / 8]
    assert "relative to the pool" in card.notes[-2] and "between 0.333 and 0.750" in card.notes[-1]
    shares = shares_of(app.desk().pool())
    assert (shares[0].f1_least, shares[0].f1_most, is_settled(shares)) == (2 / 7, 6 / 8, False)
    for line, verdict in {42: "false", 62: "false", 102: "real"}.items():
        app.decide(line, verdict)
    assert is_settled(shares_of(app.desk().pool()))


def test_claims_that_tell_detectors_apart_come_first_and_each_detector_gets_its_turn(app):
    app.report("one", 2, 22, 42, 62)
    app.report("two", 2, 22, 82, 102)
    first, second, *_ = (case.spot.line for case in app.desk().state().open.values())
    assert min(first, second) in (42, 62) and max(first, second) in (82, 102)


def test_a_new_detector_adds_only_its_new_claims(app):
    app.report("one", 2, 22)
    app.decide(2, "real")
    app.decide(22, "false")
    app.report("two", 1, 22, 42)
    assert app.open_lines() == [42]
    assert app.counts()["two"] == (1, 1, 0)


def test_two_names_for_one_bug_count_once_and_a_bug_can_be_added(app):
    app.report("one", 2)
    app.report("two", (2, 20))
    app.report("three", 2, (2, 20))
    app.decide(2, "real")
    app.decide(2, "real", claimed=20, cwe=89)
    app.desk().decide(Answer(verdict="real", file="app.py", line=62, cwe=22))
    assert app.counts() == {"one": (1, 0, 1), "two": (1, 0, 1), "three": (1, 1, 1)}
    for wrong in ({"file": "../report.json", "line": 1}, {"file": "app.py", "line": 999}):
        with pytest.raises(BadInput, match=r"has no (file|line)"):
            app.desk().decide(Answer(verdict="real", cwe=22, **wrong))


def test_labels_follow_their_lines_and_changed_code_returns_to_the_queue(app):
    app.report("one", 2, 22, 42, 62)
    for line, verdict in {2: "real", 22: "false", 42: "real", 62: "real"}.items():
        app.decide(line, verdict)
    code = CODE.replace("name + '2'", "'?', [name]").replace("name + '3'", "'3'")
    app.file.unlink()
    (moved := app.file.with_name("web") / "app.py").parent.mkdir()
    moved.write_text("# a comment\n" * 30 + code)
    assert app.desk().members == []
    app.report("one", 32, 52, 72, file="web/app.py")
    assert app.counts() == {"one": (1, 1, 0)}
    assert {62, 72} <= set(app.open_lines())
    desk = app.desk()
    assert "The code has changed since. kim decided" in desk.card(desk.queue()[0]).remarks[0]


def test_a_change_above_a_line_in_its_function_reopens_it(app):
    app.report("one", 2)
    app.decide(2, "real")
    app.file.write_text(CODE.replace("\n", "\n    name = quoted(name)\n", 1))
    app.report("one", 3)
    assert (app.open_lines(), app.scorecards()["one"].metrics["tp"]) == ([3], None)
    app.decide(3, "false")
    assert [each.verdict for each in app.verdicts().values()] == ["false"]


def test_a_model_suggests_and_never_overwrites_a_person(app, provider):
    app.report("one", 2, 22, 42)
    app.decide(2, "false")
    answer = {"explanation": "joined", "verdict": "real"}
    provider.script = lambda asked: Status(400) if "app.py:42" in asked.prompt else answer
    done = app.api.review(target="shop", suggest="api:openai:one")
    assert (done.open, done.decided) == (2, 1) and "no verdict on 1 claim" in done.problems[0]
    assert "The labels are model-labelled." in done.results[0].notes
    assert {line: (each.verdict, each.by, each.model_labelled) for line, each in app.verdicts().items()} == {
        2: ("false", "kim", False),
        22: ("real", "api:openai:one", True),
    }
    app.decide(22, "false")
    assert app.counts() == {"one": (0, 2, 0)}
    assert not Context(app.api.folders).corpus("shop").truth.model_labelled


def test_mock_makes_no_labels(app):
    app.report("one", 2)
    assert "no real model" in vulnbench("review", "--target", "shop", "--suggest", "mock", expect=2).err
    assert app.verdicts() == {}


def test_a_merge_in_git_may_keep_both_sides_and_a_conflict_is_named(app):
    app.report("one", 2)
    app.decide(2, "real")
    ours = app.labels.read_text()
    app.decide(2, "false")
    app.labels.write_text(app.labels.read_text() + ours)
    assert app.counts() == {"one": (0, 1, 0)}
    app.labels.write_text(ours + "=======\n")
    assert "shop.jsonl, line 3" in vulnbench("review", "--target", "shop", expect=2).err


@pytest.mark.parametrize(("target", "why"), [("shop", "no findings"), ("demo", "labels of its own")])
def test_a_target_with_nothing_to_review_is_refused(app, target, why):
    assert why in vulnbench("review", "--target", target, expect=2).err
