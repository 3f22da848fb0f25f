"""The client against the real Semgrep. One scan serves most tests, since Semgrep is slow to start."""

import json
import subprocess
import tempfile

import pytest

from tests.support.suites import run_cell
from vulnbench_dagster.conditions.c1_semgrep_triage import SemgrepTriageKnobs
from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.source import View
from vulnbench_dagster.corpora.targets import find_target
from vulnbench_dagster.scanners.rulesets import Ruleset
from vulnbench_dagster.scanners.semgrep import ScanRefused, SemgrepKnobs, run_semgrep
from vulnbench_dagster.store.loading import load_outcome

EASILY_MISSED = {
    "tests/a.py": "eval(x)\n",
    "vendor/a.py": "eval(x)\n",
    "ignored_by_the_repository.py": "eval(x)\n",
    "silenced.py": "eval(x)  # nosemgrep\n",
    "-dash and é.py": "eval(x)\n",
    "over_1_mb.py": f"eval(x)\n# {'x' * 1_100_000}\n",
    "deep.py": f"eval({'[' * 1500}{']' * 1500})\n",
}
OTHERS = {"half.py": "eval(x)\ndef (((:\n  ]]\n", "binary.py": "eval(x)\0", "no_rule.go": "package x\n"}


def ruleset(*rules):
    """A file for each rule."""
    head = "id: same, message: m, severity: ERROR, pattern: eval(...)"
    return Ruleset({f"{number}.yaml": f"rules: [{{{head}, {rule}}}]" for number, rule in enumerate(rules)})


def write_view(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return View(root, tuple(files))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository")
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / ".semgrepignore").write_text("ignored_*\n")
    rules = ruleset(
        "languages: [python], metadata: {cwe: CWE-94, vuln_class: oracle}",
        "languages: [python], metadata: {cwe: CWE-95}",
        "languages: [python], min-version: 99.0.0",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(root))
        patch.setenv("SEMGREP_BASELINE_REF", "main")
        return run_semgrep(write_view(root / "source", EASILY_MISSED | OTHERS), rules, 600)[0]


def test_knobs_have_the_names_and_defaults_of_llm_vulnbench():
    shared = {"sample_files": 0, "sample_seed": 42, "scan_in": "", "scan_out": "", "semgrep_timeout": 1800}
    assert SemgrepKnobs().model_dump(exclude={"sample_evenly"}) == shared | {
        "semgrep_ruleset": "p/owasp-top-ten"
    }
    assert SemgrepTriageKnobs().model_dump() == SemgrepKnobs().model_dump() | {"max_file_bytes": 60000}


def test_no_file_in_scope_is_passed_over(report):
    assert {finding.file for finding in report.findings} == {*EASILY_MISSED, "half.py"}


def test_rules_of_one_name_each_keep_their_cwe_and_class(report):
    named = {
        (each.rule_id, each.cwe, each.vuln_class) for each in report.findings if each.file == "tests/a.py"
    }
    assert named == {("same", 94, "oracle"), ("same", 95, None)}


def test_what_was_not_examined_does_not_read_as_clean(report):
    assert {each.unit: each.status for each in report.problems} == {"binary.py": "skipped"}
    assert report.notes == [
        "Semgrep could not parse all of 1 file(s). Bugs that it missed there count.",
        "1 rule(s) did not run: they need a newer Semgrep, or its paid engine.",
        "No Semgrep rule applies to some files: 1 go.",
    ]


def test_a_rule_set_for_other_languages_is_a_failure(tmp_path):
    rules = ruleset("languages: [ruby]")
    with pytest.raises(ScanRefused, match=r"no rule for this source \(python\)"):
        run_semgrep(write_view(tmp_path, {"a.py": "eval(x)"}), rules, 600)


def test_a_scan_that_is_out_of_time_is_a_failure(tmp_path):
    rules = ruleset("languages: [python]")
    with pytest.raises(CellFailed, match=r"did not finish within 0\.01 s"):
        run_semgrep(write_view(tmp_path, {"a.py": "eval(x)"}), rules, 0.01)


def replay(monkeypatch, tmp_path, code, output):
    """For what the real Semgrep does only when it crashes, or the clock runs out."""
    if isinstance(output, dict):
        output = json.dumps({"results": [], "errors": [], "paths": {"scanned": ["a.py", "b.py"]}} | output)
    ended = subprocess.CompletedProcess([], code, output, "its last words")
    monkeypatch.setattr("vulnbench_dagster.scanners.semgrep.run_program", lambda *_, **__: ended)
    return run_semgrep(write_view(tmp_path, {"a.py": "x", "b.py": "x"}), ruleset("languages: [c]"), 600)[0]


@pytest.mark.parametrize(
    ("code", "output", "status"),
    [
        (2, {"errors": [{"level": "error", "type": "Fatal error", "path": "a.py"}]}, "failed"),
        (0, {"errors": [{"level": "warn", "type": "Too many matches", "path": "a.py"}]}, "failed"),
    ],
)
def test_trouble_with_one_file_costs_that_file(monkeypatch, tmp_path, code, output, status):
    report = replay(monkeypatch, tmp_path, code, output)
    assert [(each.unit, each.status) for each in report.problems] == [("a.py", status)]


def test_a_taint_analysis_that_semgrep_cuts_short_is_its_own_miss(monkeypatch, tmp_path):
    report = replay(
        monkeypatch, tmp_path, 0, {"time": {"fixpoint_timeouts": [{"location": {"path": "a.py"}}]}}
    )
    assert report.problems == []
    assert report.notes == [
        "Semgrep cut its taint analysis short in 1 file(s). Bugs that it missed there count."
    ]


@pytest.mark.parametrize(
    ("code", "output", "cause"),
    [
        (0, "", "its last words"),
        (-9, '{"results": [{"check_id', "its last words"),
        (2, {}, "its last words"),
        (0, {"errors": [{"level": "error", "type": "Rule parse error"}]}, "Rule parse error"),
    ],
)
def test_a_broken_scan_is_a_failure_whatever_its_exit_code(monkeypatch, tmp_path, code, output, cause):
    with pytest.raises(CellFailed, match=cause):
        replay(monkeypatch, tmp_path, code, output)


def test_b1_and_c1_name_classes_on_contracts(workspace, provider):
    target = find_target(workspace, "demo-contracts")
    for condition, model in [("B1", None), ("C1", "local:one")]:
        result = run_cell(workspace, target, condition, model)
        findings = load_outcome(workspace, result.evaluation.evaluation_id).findings
        assert result.scorecard.status == "complete"
        assert findings
        assert all(each.vuln_class for each in findings)
    assert all('"vuln_class"' in asked.prompt for asked in provider.asked)
