import json
import random
import threading
from dataclasses import replace

import pytest

from tests.support.audits import answer, read_question, same_title
from vulnbench_dagster.core.chat import Completion
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import GroundTruth, Label
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.model import Model
from vulnbench_dagster.llm.orders import Origin
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.providers.mock import Mock
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.families.audit import Audit
from vulnbench_dagster.scoring.judge.search import JudgeKnobs


@pytest.fixture
def calls():
    return []


@pytest.fixture
def judge(tmp_path, monkeypatch, calls):
    """Truths and findings are given by title."""

    def score(truths, findings, script=same_title, *, model=None, concurrency=1, **knobs):
        def complete(self, request, repeat):
            calls.append(repeat)
            reply = json.dumps(script(*read_question(request.messages[-1].content), repeat))
            return Completion(text=reply, status="ok", stop_reason="stop", input_tokens=1, output_tokens=1)

        monkeypatch.setattr(Mock, "complete", complete)
        labels = tuple(Label(label_id=title, title=title, severity="high") for title in truths)
        judge = Model(Workspace(tmp_path), "mock", Settings(concurrency=concurrency))
        task = Task(
            GroundTruth(kind="scabench", family="audit", labels=labels),
            [Finding(title=each) if isinstance(each, str) else each for each in findings],
            "auditagent",
            knobs=JudgeKnobs(**knobs),
            judge=Session(judge, Origin(target="t", condition="judge")),
            model=model,
        )
        return Audit().score(task)

    return score


def outcomes(scored):
    return [(match.outcome, match.label_id, match.finding_index) for match in scored.matches]


def prefers(**choices):
    """Each truth votes for the first of its (match, title) choices that is shown."""

    def script(truth, findings, iteration):
        votes = (answer(findings, *choice) for choice in choices[truth["title"]])
        return next((vote for vote in votes if vote["match"] != "none"), answer(findings))

    return script


@pytest.mark.parametrize("batch_size", [1, 3, 10])
def test_a_perfect_judge_scores_one_in_any_order_and_indices_never_drift(judge, calls, batch_size):
    titles = [f"bug {number}" for number in range(12)]
    dice = random.Random(batch_size)
    made = set()
    for _ in range(4):
        findings = dice.sample(titles, len(titles))
        scored = judge(dice.sample(titles, len(titles)), findings, judge_batch_size=batch_size)
        assert (scored.metrics["precision"], scored.metrics["recall"], scored.metrics["f1"]) == (1, 1, 1)
        assert all(findings[match.finding_index] == match.label_id for match in scored.matches)
        made.add(len(calls))
    assert len(made) == 1, "another order asks the same questions, so the journal answers them"


def test_a_name_moves_no_score(judge):
    names = [
        (None, "mock"),
        ("slither", None),
        ("semgrep", None),
        ("claude", None),
        (None, "api:openai:gpt-5"),
    ]
    first, *others = (
        judge(["a", "b"], [Finding(title=title, tool=tool) for title in "ac"], model=model).matches
        for tool, model in names
    )
    assert others == [first] * 4


def test_one_finding_never_matches_two_truths(judge):
    scored = judge("ab", ["x"], prefers(a=[("full", "x")], b=[("full", "x")]))
    assert outcomes(scored) == [("TP", "a", 0), ("FN", "b", None)]


def test_a_truth_that_loses_its_finding_is_asked_about_the_rest(judge):
    scored = judge("ab", ["x", "y"], prefers(a=[("full", "x")], b=[("full", "x"), ("full", "y")]))
    assert outcomes(scored) == [("TP", "a", 0), ("TP", "b", 1)]


def test_a_finding_is_partial_once_and_never_when_it_is_full_elsewhere(judge):
    script = prefers(a=[("partial", "x")], b=[("full", "x")], c=[("partial", "y")], d=[("partial", "y")])
    scored = judge("abcd", ["x", "y"], script)
    assert outcomes(scored) == [("FN", "a", None), ("TP", "b", 0), ("partial", "c", 1), ("FN", "d", None)]


def test_a_full_match_ends_the_search_and_a_partial_does_not(judge, calls):
    scored = judge("a", "xyz", prefers(a=[("partial", "x"), ("full", "y")]), judge_batch_size=1)
    assert outcomes(scored) == [("TP", "a", 1), ("FP", None, 0), ("FP", None, 2)]
    assert len(calls) == 6


@pytest.mark.parametrize(
    ("votes", "outcome"),
    [
        ("full x, full x, none x", "TP"),
        ("full x, full x, full y", "TP"),
        ("full x, partial x, none x", "partial"),
        ("partial x, partial x, full x", "partial"),
        ("full x, none x, none x", "FN"),
        ("full x, full y, none x", "FN"),
        ("full x, full y, full z", "FN"),
        ("full x, none x", "FN"),
        ("full x, full x, none x, none x, none x", "FN"),
        ("none x, none x, full x, full x, full x", "TP"),
    ],
)
def test_a_majority_of_all_iterations_must_agree_on_the_finding(judge, calls, votes, outcome):
    votes = [vote.split() for vote in votes.split(", ")]
    scored = judge("a", "xyz", lambda _, shown, n: answer(shown, *votes[n - 1]), judge_iterations=len(votes))
    assert scored.matches[0].outcome == outcome
    assert sorted(calls) == list(range(1, len(votes) + 1))
    assert [vote.vote for vote in scored.tables["votes"]] == [match for match, _ in votes]
    assert len({vote.call_id for vote in scored.tables["votes"]}) == len(votes)


@pytest.mark.parametrize("bad", ["no object", {"explanation": "", "match": "full", "finding": 3}])
def test_a_failed_call_leaves_its_truth_unjudged_and_only_that_call_is_made_again(judge, calls, bad):
    scored = judge(
        "ab", "ab", lambda truth, shown, n: bad if (truth["id"], n) == ("b", 2) else same_title(truth, shown)
    )
    assert outcomes(scored)[:2] == [("TP", "a", 0), ("unjudged", "b", None)]
    assert (scored.metrics["recall"], scored.metrics["unjudged"], scored.metrics["fn"]) == (0.5, 1, 1)
    assert "failed on 1 of 2" in scored.error
    calls.clear()
    again = judge("ab", "ab")
    assert (again.metrics["recall"], again.error, calls) == (1, None, [2])


def test_no_match_needs_no_finding_number(judge):
    scored = judge("a", "x", lambda *_: {"explanation": "", "match": "none", "finding": None})
    assert (scored.matches[0].outcome, scored.error) == ("FN", None)


def test_an_empty_report_misses_every_truth_with_no_call(judge, calls):
    metrics = judge("ab", []).metrics
    assert (metrics["fn"], metrics["recall"], metrics["precision"], metrics["f1"], calls) == (
        2,
        0,
        None,
        0,
        [],
    )


def test_advice_is_no_false_positive_an_unknown_severity_is_one_and_a_rejected_finding_is_unseen(judge):
    other = Finding(title="x")
    findings = [
        Finding(title="a", severity="info"),
        *(replace(other, severity=word) for word in ("info", "best practices", "spicy", None)),
        Finding(title="b", verdict="not_supported"),
    ]
    scored = judge("ab", findings)
    assert [match.outcome for match in scored.matches] == ["TP", "FN", "ignored", "ignored", "FP", "FP"]
    assert (scored.metrics["precision"], scored.metrics["precision_with_partial"]) == (1 / 5, 1 / 3)


def test_agreement_is_the_share_of_unanimous_ballots(judge):
    scored = judge(
        "abcd",
        "ab",
        lambda truth, shown, n: answer(shown) if (truth["id"], n) == ("a", 3) else same_title(truth, shown),
    )
    assert (scored.metrics["judge_agreement"], scored.record["agreement_on_matches"]) == (0.75, 0.5)
    assert judge("a", "a", judge_iterations=1).metrics["judge_agreement"] is None


def test_a_model_that_judges_itself_is_warned_of(judge):
    def warned(scored):
        return any("its own findings" in note for note in scored.notes)

    assert warned(judge("a", "a", model="mock"))
    assert warned(judge("a", [Finding(title="a", tool="mock")]))
    assert not warned(judge("a", "a", model="local:other"))


def test_truths_are_judged_concurrently(judge):
    together = threading.Barrier(2, timeout=60)

    def script(truth, shown, iteration):
        together.wait()
        return same_title(truth, shown)

    assert judge("ab", "ab", script, concurrency=8, judge_iterations=1).metrics["tp"] == 2
