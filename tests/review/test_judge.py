import json

import pytest

import vulnbench_dagster as vb
from tests.support.apps import write_files
from tests.support.audits import answer, project, read_question, same_title
from tests.support.commands import vulnbench
from tests.support.imports import saved, stored_and_scored
from tests.support.provider import Status
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.corpora.targets import remember
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.imports.submissions import submit_to_target
from vulnbench_dagster.review.desk import Answer
from vulnbench_dagster.review.matching.desk import MatchesDesk
from vulnbench_dagster.review.matching.sherlock import sherlock_pairs

JUDGE = "api:openai:two"


@pytest.fixture
def contest(tmp_path):
    """Two bugs with two duplicates each, of which one has another title. The third group was rejected."""
    titles = {"001-H/010-best": "a", "001-H/011": "a", "001-H/012": "reworded", "002-M/020-best": "b"}
    titles |= {
        "002-M/021": "b",
        "002-M/022": "b",
        "003-M/030-best": "c",
        "003-M/031": "c",
        "invalid/040": "a",
    }
    files = {
        f"{name}.md": f"Some Author\n\nhigh\n\n# {title}\n\nText {name[-7:]}"
        for name, title in titles.items()
    }
    final = "".join(f"Source: https://example.org/contest-judging/issues/{n} \n" for n in (10, 21))
    return write_files(tmp_path / "contest", files | {"README.md": final})


@pytest.fixture
def audit(workspace, provider, tmp_path):
    """Returns a function that scores one report of it."""
    provider.script = lambda asked: same_title(*read_question(asked.prompt))
    target = Target(
        name="kiln", ground_truth=saved(tmp_path / "set.json", [project("kiln", ["high", "low"])])
    )
    findings = [{"title": "bug 1", "description": "found"}, {"title": "other", "description": "Its cause."}]
    report = saved(tmp_path / "report.json", {"project": "kiln", "findings": findings})
    remember(workspace, target)

    def scored(judge=JUDGE, **knobs):
        context = Context(workspace, Settings(judge=judge, knobs=knobs))
        return stored_and_scored(context, submit_to_target(context, "kiln", report, "tool"))[0].scorecard

    return scored


def test_a_contest_gives_a_yes_and_a_no_for_each_duplicate_of_a_final_finding(contest):
    pairs = sherlock_pairs(contest)
    assert sorted((each.truth.title, each.reported.title, each.verdict) for each in pairs) == [
        *[("a", "a", "real"), ("a", "b", "false"), ("a", "b", "false"), ("a", "reworded", "real")],
        *[("b", "a", "false"), ("b", "b", "real"), ("b", "b", "real"), ("b", "reworded", "false")],
    ]
    assert not any("Author" in each.model_dump_json() for each in pairs)
    with pytest.raises(BadInput, match="no judged duplicates"):
        sherlock_pairs(contest / "invalid")


def test_a_scorecard_shows_its_judges_measured_agreement_or_that_there_is_none(audit, contest, tmp_path):
    assert "not measured" in audit().notes[-1]
    ended = vulnbench("judge", JUDGE, "--sherlock", contest, "-o", tmp_path / "out.json")
    written = json.loads((tmp_path / "out.json").read_text())
    values = {name: each["value"] for name, each in written["full"].items()}
    assert values == {"agreement": 7 / 8, "kappa": 0.75, "missed_matches": 0.25, "false_matches": 0}
    assert written["full"]["false_matches"]["high"] > 0.3 and "0.750 (" in ended.out
    card = audit()
    assert card.metrics["judge_kappa"] == 0.75 and "on 8 pairs: agreement 0.88" in card.notes[-1]
    assert (
        audit("api:openai:one").metrics["judge_kappa"]
        is audit(judge_iterations=1).metrics["judge_kappa"]
        is None
    )


def test_a_failed_call_is_no_ruling_and_partials_are_counted_apart(provider, contest):
    def script(asked):
        truth, findings = read_question(asked.prompt)
        return (
            Status(400) if findings[0]["title"] == "reworded" else answer(findings, "partial", truth["title"])
        )

    provider.script = script
    checked = vb.Workspace().judge(JUDGE, sherlock=[contest])
    found = checked.measurement
    assert (found.pairs, found.unanswered, len(checked.problems)) == (6, 2, 1)
    assert (found.full["kappa"].value, found.with_partial["kappa"].value) == (0, 1)


def test_a_small_sample_has_both_answers(contest):
    found = vb.Workspace().judge("mock", sherlock=[contest], sample=4).measurement
    assert (found.pairs, found.matches) == (4, 2)


def test_decisions_from_the_review_page_measure_the_judge(workspace, audit):
    assert "is decided yet" in vulnbench("judge", JUDGE, "--target", "kiln", expect=2).err
    audit()
    desk = MatchesDesk(Context(workspace), "kiln", "kim")
    cards = {(card.reference[:5], card.heading): card for card in map(desk.card, desk.queue())}
    assert set(cards) == {("bug 1", "bug 1"), ("bug 1", "other"), ("bug 2", "other")}
    for pair, card in cards.items():
        desk.decide(Answer(id=card.id, verdict="false" if pair == ("bug 1", "other") else "real"))
    assert desk.queue() == [] and desk.card(card.id).remarks[0].startswith("kim decided")
    found = vb.Workspace().judge(JUDGE, targets=["kiln"]).measurement.full
    assert (found["missed_matches"].value, found["false_matches"].value) == (0.5, 0)
