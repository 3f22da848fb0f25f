"""What each of A1 to A9 sends, and what its knobs do."""

import json
import re

import pytest

from tests.conditions.ladder import SUMMARY, cases_in
from tests.support.provider import Text, found
from tests.support.suites import counts, run_cell
from vulnbench_dagster.analysis.cwe_catalog import top_25
from vulnbench_dagster.analysis.languages import grammar_of, parse
from vulnbench_dagster.conditions.a7_few_shot import examples
from vulnbench_dagster.core.brief import Brief

FIRST_CASE = '   1| def page_1():\n   2|     db.execute(request.args["q"])\n'


def test_a1_scouts_the_heads_in_batches(ladder):
    ladder.run("A1", triage_batch=3, triage_head_bytes=13)
    assert sorted(map(cases_in, ladder.asked("scout"))) == [[1, 2, 3], [4, 5, 6], [7, 8]]
    assert "execute" not in ladder.asked("scout", case=1)[0].prompt


def test_a1_hunts_only_files_of_enough_risk(ladder):
    result = ladder.run("A1", min_risk=0.3)
    assert sorted(cases_in(asked)[0] for asked in ladder.asked("review")) == [3, 4, 5, 6, 7, 8]
    assert (counts(result), result.scorecard.status) == ((2, 0, 2, 4), "complete")
    assert result.evaluation.trace["passed_over"] == 2


def test_a1_hunts_a_file_whose_risk_is_no_probability(ladder):
    ladder.instead("scout", {f"file_{place}": -1 for place in range(1, 9)})
    assert counts(ladder.run("A1", min_risk=0.5)) == (3, 0, 1, 4)


def test_a1_verifies_against_the_source_and_keeps_what_it_rejects(ladder):
    ladder.run("A1", triage=False)
    assert (len(ladder.asked("scout")), len(ladder.asked("verify"))) == (0, 4)
    question = ladder.asked("verify", case=1)[0].prompt
    assert FIRST_CASE in question
    assert '"cwe": 89' in question
    assert [each.file for each in ladder.outcome.findings if not each.is_alarm] == ["case_002.py"]
    assert counts(ladder.run("A1", verify=False)) == (3, 1, 1, 3)


@pytest.mark.parametrize(
    ("condition", "row"),
    [
        ("A2", "   2|   body:(call function:(attribute object:db attribute:execute)"),
        ("A3", '   2| s2 db.execute(request.args["q"])'),
    ],
)
def test_a2_and_a3_send_a_rendering_in_place_of_the_source(ladder, condition, row):
    ladder.run(condition)
    [asked] = ladder.asked(case=1)
    assert row in asked.prompt
    assert FIRST_CASE not in asked.prompt


@pytest.mark.parametrize("condition", ["A2", "A3"])
def test_a2_and_a3_miss_the_bugs_of_another_language_and_say_so(ladder, condition):
    (ladder.suite.source / "case_001.py").rename(ladder.suite.source / "case_001.rb")
    result = ladder.run(condition)
    assert (counts(result), result.scorecard.status) == ((2, 1, 2, 3), "complete")
    assert "could not parse all of 1 file(s)" in result.scorecard.notes[0]


@pytest.mark.parametrize(("condition", "knob"), [("A2", "ast_max_bytes"), ("A3", "cfg_max_bytes")])
def test_a_long_rendering_is_shown_whole_in_parts(workspace, suite, provider, condition, knob):
    lines = "".join(f"    sink_{number}(q)\n" for number in range(2, 60))
    (suite.source / "case_001.py").write_text(f"def page_1(q):\n{lines}")
    knobs = {knob: 600, "max_file_bytes": 500, "max_files": 1}
    assert run_cell(workspace, suite.target, condition, "local:one", knobs).scorecard.status == "complete"
    sent = "\n".join(asked.prompt for asked in provider.asked)
    assert all(re.search(rf"\b{number}\b.*sink_{number}\b", sent) for number in range(2, 60))


def test_an_extract_cut_at_its_cap_is_truncated_and_its_findings_stand(ladder):
    assert counts(ladder.run("A5", max_chunk_bytes=16)) == (3, 1, 1, 3)
    assert "request" not in ladder.asked("review", case=1)[0].prompt
    assert {unit.status for unit in ladder.outcome.units} == {"truncated"}
    assert "max_chunk_bytes" in ladder.outcome.units[0].reason


def test_a5_shows_the_judge_the_original_lines_under_their_numbers(ladder):
    (ladder.suite.source / "case_001.py").write_text("def page_1():\n" + "    pad()\n" * 40 + "    sink(q)\n")
    spans = [(99, 42), (1, 1), (-3, 1)]
    ladder.instead("extract", {"portions": [{"first_line": a, "last_line": b} for a, b in spans]}, case=1)
    ladder.run("A5")
    rows = ladder.asked("review", case=1)[0].prompt.split("\n")
    assert rows[1:-1] == ["File: case_001.py", "   1| def page_1():", "  42|     sink(q)"]


@pytest.mark.parametrize(("on_empty", "judged", "tp"), [("full", 1, 3), ("skip", 0, 2)])
def test_a5_with_nothing_extracted(ladder, on_empty, judged, tp):
    ladder.instead("extract", {"portions": []}, case=1)
    result = ladder.run("A5", on_empty=on_empty)
    assert [FIRST_CASE in asked.prompt for asked in ladder.asked("review", case=1)] == [True] * judged
    assert (result.scorecard.metrics["tp"], result.scorecard.status) == (tp, "complete")


def test_a5_does_not_take_lines_that_do_not_exist_for_a_clean_file(ladder):
    ladder.instead("extract", {"portions": [{"first_line": 70, "last_line": 80}]}, case=1)
    ladder.run("A5", on_empty="skip")
    assert ladder.not_ok == {"case_001.py": "malformed"}


def test_a6_gives_the_judge_the_summary_and_the_code(ladder):
    ladder.run("A6")
    question = ladder.asked("review", case=1)[0].prompt
    assert json.loads(question.split("\n")[1]) == SUMMARY
    assert FIRST_CASE in question
    ladder.run("A6", max_summary_bytes=10)
    assert ladder.asked("review", case=1)[0].prompt.split("\n")[1] == '{"purpose"'


def test_a6_with_a_summary_that_cannot_be_parsed(ladder):
    ladder.instead("summarize", Text("It is a page."), case=1)
    result = ladder.run("A6")
    assert "SUMMARY" not in ladder.asked("review", case=1)[0].prompt
    assert (counts(result), ladder.not_ok) == ((3, 1, 1, 3), {})
    assert "1 file(s) got no usable summary" in result.scorecard.notes[0]
    assert counts(ladder.run("A6", on_malformed="skip")) == (2, 1, 2, 3)
    assert ladder.not_ok == {"case_001.py": "malformed"}


@pytest.mark.parametrize(("shots", "cwes"), [(1, [[918]]), (5, [[918], [], [639], [], [502]])])
def test_a7_replays_its_examples_before_the_file(ladder, shots, cwes):
    ladder.run("A7", shots=shots)
    *turns, question = ladder.asked(case=1)[0].turns
    assert [[each["cwe"] for each in json.loads(turn)["findings"]] for turn in turns[1::2]] == cwes
    assert all(turn.startswith("<<<SOURCE") for turn in turns[::2])
    assert FIRST_CASE in question


@pytest.mark.parametrize(
    ("answer", "flawed"),
    [
        ("cwe", ["fetch(link)", "get_object_or_404(Prescription", "pickle.loads("]),
        ("prose", [".call{value", "backer.transfer(", "duration / 1 days"]),
    ],
)
def test_a7_examples_parse_and_point_at_their_flaws(answer, flawed):
    shots = examples(Brief(answer))
    assert not any(parse(each["code"], grammar_of(each["file"])).root_node.has_error for each in shots)
    for example, code in zip(shots[::2], flawed, strict=True):
        assert code in example["code"].split("\n")[example["finding"][0]["line"] - 1]


def test_a8_requires_the_analysis_before_the_findings(ladder):
    ladder.instead("review", {"findings": []}, case=1)
    ladder.run("A8")
    assert list(ladder.asked(case=1)[0].schema["properties"]) == ["analysis", "findings"]
    assert ladder.not_ok == {"case_001.py": "malformed"}


def test_a9_hunts_only_the_top_25(ladder):
    ladder.instead("review", {"findings": [found(1333), found(89)]}, case=1)
    result = ladder.run("A9")
    [flag], [check] = ladder.asked("review", case=1), ladder.asked("verify", case=1)
    assert re.findall(r"^CWE-(\d+)", flag.system, re.MULTILINE) == [str(each.id) for each in top_25()]
    assert '"purpose":"a page"' in flag.prompt
    assert '"cwe": 1333' not in check.prompt
    assert (result.evaluation.trace["outside_top_25"], result.scorecard.metrics["recall_ceiling"]) == (1, 1)


def test_a9_reuses_the_summaries_of_a6(ladder):
    ladder.run("A6")
    ladder.run("A9")
    assert (len(ladder.asked("summarize")), len(ladder.asked("review"))) == (0, 8)


def test_a9_states_its_recall_ceiling(ladder):
    labels = ladder.suite.labels
    labels.write_text(labels.read_text().replace("case_007,cmdi,true,78", "case_007,hash,true,328"))
    scorecard = ladder.run("A9").scorecard
    assert scorecard.metrics["recall_ceiling"] == 0.75
    assert any("cannot exceed 75.0%" in note for note in scorecard.notes)
