"""A file that cannot be examined costs its own unit and no other, in every condition that reads source."""

import json
import os

import pytest

from tests.conditions.ladder import LADDER
from tests.support.suites import counts, make_suite, run_cell
from vulnbench_dagster.store.loading import load_outcome

SKIPPED = {
    "case_001.py": "a link that leaves the source tree",
    "case_002.py": "a binary file",
    "case_003.py": "a binary file",
    "case_004.py": "larger than the limit of 10 MB",
    "case_005.py": "not a regular file with a UTF-8 name",
    "case_006.py": "cannot be read",
}
DEEP = {"case_007.py", "case_008.js"}
RULES = "rules: [{id: a, message: m, severity: ERROR, languages: [python], pattern: db.execute(...)}]"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Of its 12 cases, only 9 to 12 are ordinary."""
    suite = make_suite(tmp_path_factory.mktemp("hostile"), 12)
    source, outside = suite.source, tmp_path_factory.mktemp("outside")
    for number in (1, 5, 6, 8):
        (source / f"case_00{number}.py").unlink()
    (outside / "case_001.py").write_text("db.execute(TOP_SECRET)\n")
    (source / "case_001.py").symlink_to(outside / "case_001.py")
    (source / "linked.py").symlink_to(outside)
    (source / "case_002.py").write_bytes(b"\0\1\2")
    (source / "case_003.py").write_bytes(b"\xff\xd8\0")
    (source / "case_004.py").write_text("x" * 10_000_001)
    os.mkfifo(source / "case_005.py")
    (source / "case_006.py").symlink_to(source / "case_006.py")
    (source / "case_007.py").write_text(f"x = {'[' * 2000}{']' * 2000}\n")
    (source / "case_008.js").write_text(f"{'if (a) {' * 2000}{'}' * 2000}\n")
    return suite


def check(workspace, provider, result):
    units = {unit.unit: unit for unit in load_outcome(workspace, result.evaluation.evaluation_id).units}
    for name, reason in SKIPPED.items():
        assert (units[name].status, units[name].reason.partition(":")[0]) == ("skipped", reason)
    assert {name for name, unit in units.items() if unit.status != "ok"} - DEEP == set(SKIPPED)
    assert result.scorecard.status == "incomplete"
    assert sum(counts(result)) == len(units) == 12 - len(result.evaluation.trace.get("example_files", ()))
    assert "TOP_SECRET" not in json.dumps([asked.body for asked in provider.asked])
    return units


@pytest.mark.parametrize("blind", [True, False])
@pytest.mark.parametrize("condition", ["B3", *LADDER])
def test_a_model_reads_the_other_files(workspace, provider, hostile, condition, blind):
    units = check(
        workspace, provider, run_cell(workspace, hostile.target, condition, "local:one", blind=blind)
    )
    assert all(any(f"page_{case}" in asked.prompt for asked in provider.asked) for case in range(9, 13))
    if condition == "A3":
        assert (units["case_008.js"].status, units["case_008.js"].reason) == ("skipped", "nested too deeply")


def test_semgrep_scans_the_other_files(workspace, provider, hostile):
    (workspace.root / "rules.yaml").write_text(RULES)
    for condition, model in [("B1", None), ("C1", "local:one")]:
        result = run_cell(workspace, hostile.target, condition, model, {"semgrep_ruleset": "rules.yaml"})
        check(workspace, provider, result)
        findings = load_outcome(workspace, result.evaluation.evaluation_id).findings
        assert [each.file for each in findings] == ["case_009.py", "case_010.py"]


def test_the_rule_author_sees_only_files_that_can_be_read(workspace, provider, hostile):
    result = run_cell(workspace, hostile.target, "C3", "local:one", {"author_files": 3})
    check(workspace, provider, result)
    assert len(result.evaluation.trace["example_files"]) == 3


def test_a3_gives_up_on_a_file_whose_flows_would_fill_the_memory(ladder):
    (ladder.suite.source / "case_001.py").write_text("while c:\n" + "  if a: x += 1\n" * 3000)
    ladder.run("A3")
    assert ladder.not_ok == {"case_001.py": "skipped"}
    assert ladder.outcome.units[0].reason == "too many data flows to sketch"


def test_a_name_that_is_not_utf_8_costs_its_file(ladder):
    source = ladder.suite.source
    os.renames(source / "case_001.py", source / os.fsdecode(b"caf\xe9/case_001.py"))
    assert counts(ladder.run("B3")) == (2, 1, 2, 3)
    assert ladder.not_ok == {"caf\ufffd/case_001.py": "skipped"}
