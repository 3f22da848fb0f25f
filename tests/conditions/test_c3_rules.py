import json
import random

import pytest

from tests.conditions.ladder import cases_in
from tests.support.provider import Status
from tests.support.suites import counts, run_cell
from vulnbench_dagster.conditions.c3_rules import RuleKnobs
from vulnbench_dagster.conditions.c3_rules.author import choose_examples
from vulnbench_dagster.conditions.c3_rules.rule_file import RuleFile
from vulnbench_dagster.conditions.c3_rules.validation import matching_part
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.source import View
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.store.loading import load_outcome

SQL = {"cwe": 89, "message": "query", "yaml": "languages: [python]\npattern: db.execute(request.args[...])"}
SHELL = {"cwe": 78, "message": "shell", "yaml": "languages: [python]\npattern: os.system(...)"}
BAD_PATTERN = SHELL | {"yaml": "languages: [python]\npattern: os.system((("}
BAD_YAML = SHELL | {"yaml": "pattern: [os"}
RULES = "rules:\n- {id: a, message: m, severity: ERROR, languages: [python], pattern: x}\n"


def in_turn(ladder, *replies):
    waiting = iter(replies)
    ladder.provider.script = lambda asked: (
        {"rules": reply} if isinstance(reply := next(waiting), list) else reply
    )


def test_knobs_have_the_names_and_defaults_of_llm_vulnbench():
    assert RuleKnobs().model_dump(exclude={"sample_evenly"}) == {
        "sample_files": 0,
        "sample_seed": 42,
        "author_files": 8,
        "author_max_bytes": 4000,
        "rules_out": "",
        "rules_in": "",
        "semgrep_timeout": 1800,
    }


def test_rules_are_repaired_run_on_unseen_files_stored_and_reused(ladder, tmp_path):
    in_turn(ladder, [SQL, BAD_PATTERN], [SHELL])
    result = ladder.run("C3", author_files=2, rules_out=str(tmp_path / "rules.yaml"))

    first, repair = ladder.provider.asked
    assert cases_in(first) == [7, 1]
    assert "Invalid pattern for Python" in repair.prompt
    assert "request.args[...]" not in repair.prompt
    assert (counts(result), result.scorecard.status) == ((2, 2, 0, 2), "complete")
    assert "2 example file(s) shown to the rule author are left out" in result.scorecard.notes[0]
    trace = result.evaluation.trace
    assert trace["example_files"] == ["case_001.py", "case_007.py"]
    assert (trace["valid_rules"], trace["repairs"]) == (2, 1)
    assert trace["rules"] == (tmp_path / "rules.yaml").read_text()

    again = ladder.run("C3", rules_in=str(tmp_path / "rules.yaml"))
    assert ladder.provider.asked == []
    assert (counts(again), again.evaluation.ruleset_hash) == ((2, 2, 0, 2), result.evaluation.ruleset_hash)


def test_repairs_are_bounded_and_no_valid_rule_is_a_failure(ladder):
    in_turn(ladder, *[[BAD_YAML]] * 9)
    result = ladder.run("C3", author_max_bytes=13)
    assert len(ladder.provider.asked) == 3
    assert len(cases_in(ladder.provider.asked[0])) == 4
    assert "execute" not in ladder.provider.asked[0].prompt
    assert (result.scorecard.status, result.scorecard.metrics["tp"]) == ("failed", None)
    assert "no valid rule. Not valid YAML" in result.scorecard.error


def test_a_failed_repair_keeps_the_valid_rules_and_resumes_there(ladder):
    in_turn(ladder, [SQL, BAD_YAML], Status(400), [BAD_YAML], [BAD_YAML])
    result = ladder.run("C3", author_files=2)
    assert ladder.not_ok == {"(rule author)": "failed"}
    assert {each.cwe for each in ladder.outcome.findings} == {89}

    result = ladder.run("C3", author_files=2)
    assert ["were refused" in asked.prompt for asked in ladder.provider.asked] == [True, True]
    assert result.scorecard.status == "complete"
    assert "1 of the model's rules stayed invalid" in result.scorecard.notes[0]


def test_one_file_is_too_few(ladder):
    assert ladder.run("C3", sample_files=1).scorecard.status == "not_applicable"


def test_rules_for_contracts_name_the_targets_classes(workspace, provider):
    rule = {"vuln_class": "oracle", "message": "m", "yaml": "languages: [solidity]\npattern: msg.sender"}
    provider.script = lambda asked: {"rules": [rule]}
    result = run_cell(workspace, find_target(workspace, "demo-contracts"), "C3", "local:one")
    assert "rounding-precision" in provider.asked[0].system
    findings = load_outcome(workspace, result.evaluation.evaluation_id).findings
    assert {(each.vuln_class, each.cwes) for each in findings} == {("oracle", ())}


def test_examples_cover_each_language_and_pass_over_empty_files(tmp_path):
    files = {f"{number}.py": b"x" for number in range(30)} | {"a.js": b"x", "b.go": b"", "c.rb": b"\xff"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    examples = choose_examples(View(tmp_path, tuple(files)), 3, 100, 42)
    assert sorted(each.language for each in examples) == ["javascript", "python", "ruby"]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("- pattern: x", "one rule"),
        ("rules: []", "Not allowed: rules"),
        ("pattern: x\npaths: {include: [case_001.py]}", "Not allowed: paths"),
        ("pattern: x\nvalidators: []", "Not allowed: validators"),
        ("mode: join", "search or taint"),
        ("patterns: &a [*a]", "aliases"),
    ],
)
def test_a_rule_may_only_match_code(text, error):
    with pytest.raises(ValueError, match=error):
        matching_part(text)


def test_a_rule_cannot_set_its_own_id_or_metadata():
    assert matching_part("id: x\nmetadata: {cwe: [1, 2]}\npattern: y") == {"pattern": "y"}


@pytest.mark.parametrize(
    "text", [None, "", "rules: []", "rules: [", "- a", f"# Example files: oops\n{RULES}"]
)
def test_a_bad_rule_file_is_refused_before_any_work(ladder, tmp_path, text):
    if text is not None:
        (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(BadInput, match=r"mine\.yaml"):
        ladder.run("C3", rules_in=str(tmp_path / "mine.yaml"))


def test_a_damaged_rule_file_gives_only_clear_errors(tmp_path):
    chance, path, refused = random.Random(1), tmp_path / "rules.yaml", 0
    whole = f"# Example files: {json.dumps(['a.py'])}\n{RULES}"
    for _ in range(200):
        path.write_text(
            "".join(each if chance.random() < 0.98 else chance.choice("[]{}:&*!\n\0") for each in whole)
        )
        try:
            RuleFile.read(path)
        except BadInput:
            refused += 1
    assert 0 < refused < 200
