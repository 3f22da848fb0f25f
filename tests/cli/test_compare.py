import pytest

from tests.support.commands import vulnbench
from tests.support.provider import found
from tests.support.results import flagging, realvuln, semgrep_and_zap, written
from tests.support.suites import cwe_of, make_suite, number_in, run_cell
from vulnbench_dagster.corpora.targets import remember

REAL, SAFE = range(1, 41, 2), range(2, 41, 2)
MODEL = "local:one"


@pytest.fixture
def suite(tmp_path):
    return make_suite(tmp_path / "suite", 40)


def counts(record):
    return tuple(record["metrics"][name] for name in ("tp", "fn", "tn", "fp"))


def test_semgrep_against_zap(workspace, tmp_path):
    semgrep_and_zap(workspace)
    record, ended = written(tmp_path, "compare", "semgrep", "zap", "--fail-on-regression", expect=1)
    assert (record["only_a_correct"], record["only_b_correct"], record["n_cases"]) == (979, 586, 2740)
    assert record["p_value"] < 1e-20
    assert record["interval"][0] < record["difference"] < record["interval"][1] < 0
    assert record["difference"] == pytest.approx(0.198361 - 0.439646, abs=1e-6)
    assert len(record["flipped"]) == 979 + 586
    assert "semgrep is better" in ended.out
    assert "zap scores significantly below semgrep" in ended.err
    ended = vulnbench("compare", "zap", "semgrep", "--fail-on-regression", expect=1)
    assert "semgrep lost 37 real bugs" in ended.err and "significantly" not in ended.err

    rows, _ = written(tmp_path, "combine", "semgrep", "zap")
    assert {row["name"]: counts(row) for row in rows} == {
        "semgrep": (1248, 167, 773, 552),
        "zap": (306, 1109, 1322, 3),
        "union": (1285, 130, 773, 552),
        "intersection": (269, 1146, 1322, 3),
    }


def test_repeats_on_a_real_app(workspace, tmp_path):
    realvuln(workspace, ["pygoat", "dvpwa"])
    record, ended = written(tmp_path, "compare", "semgrep", "claude-sonnet-4-6-agentic-v1")
    assert (record["targets"], record["verdict"]) == (["pygoat"], "b_better")
    assert record["score_a"] == pytest.approx(2 * 18 / (2 * 18 + 115 + 52))
    assert "the mean of 3 repeats" in ended.out


def test_triage_shows_false_alarms_removed_beside_real_bugs_lost(workspace, suite, provider, tmp_path):
    def judge(asked):
        number = number_in(asked.prompt)
        verdict = "confirmed" if number in (*REAL[2:], 2) else "not_supported"
        return {"alert_1": {"reason": "r", "verdict": verdict, "confidence": 0.5}}

    provider.script = judge
    knobs = {"scan_in": str(suite.semgrep_report(tmp_path / "scan.json"))}
    run_cell(workspace, suite.target, "B1", knobs=knobs)
    run_cell(workspace, suite.target, "C1", MODEL, knobs)
    record, ended = written(tmp_path, "compare", "B1", f"C1,{MODEL}")
    assert (record["false_alarms_removed"], record["real_bugs_lost"]) == (19, 2)
    assert "B removed 19 and added 0" in ended.out
    assert "B lost 2 and gained 0" in ended.out


def test_a_sample_is_compared_on_its_own_cases(workspace, suite, tmp_path):
    flagging(workspace, suite, "tool", REAL)
    run_cell(workspace, suite.target, "B3", "mock", {"sample_files": 8})
    record, ended = written(tmp_path, "compare", "tool", "B3")
    assert record["n_cases"] == 8
    assert "no real model, sample" in ended.out


def test_holm_corrects_across_many(workspace, suite, tmp_path):
    for tool, cases in {"base": REAL, "less": REAL[6:], "same": REAL}.items():
        flagging(workspace, suite, tool, cases)
    alone, _ = written(tmp_path, "compare", "base", "less")
    (less, same), _ = written(tmp_path, "compare", "base", "less", "same")
    assert (alone["p_value"], alone["verdict"]) == (2 / 2**6, "a_better")
    assert (less["p_holm"], less["verdict"]) == (4 / 2**6, "tie")
    assert (same["p_value"], same["flipped"]) == (1, [])


def test_a_tool_against_its_previous_report(workspace, suite):
    flagging(workspace, suite, "tool", REAL)
    assert "no evaluation comes before" in vulnbench("compare", "tool,previous", "tool", expect=2).err
    flagging(workspace, suite, "tool", REAL[10:])
    vulnbench("compare", "tool,previous", "tool", "--fail-on-regression", expect=1)


def test_a_failed_run_is_a_regression(workspace, suite):
    crash = [{"level": "error", "type": "Fatal error", "message": "out of memory"}]
    for name in ("first", "second"):
        flagging(workspace, suite, "old", REAL, name=name)
    flagging(workspace, suite, "new", REAL, name="first")
    flagging(workspace, suite, "new", [], name="second", errors=crash)
    ended = vulnbench("compare", "old", "new", "--fail-on-regression", expect=1)
    assert "new failed on second" in ended.err
    assert "has no score" in vulnbench("compare", "old", "new", "--target", "second", expect=2).err


def test_other_policies_or_targets_are_refused(workspace, suite):
    flagging(workspace, suite, "first", REAL)
    flagging(workspace, suite, "strictly", REAL, policy="strict")
    assert "strictly has policy strict" in vulnbench("compare", "first", "strictly", expect=2).err
    flagging(workspace, suite, "elsewhere", REAL, name="other")
    assert "share no target" in vulnbench("compare", "first", "elsewhere", expect=2).err
    assert "policy strict" in vulnbench("compare", "first", "strictly", "--policy", "strict").out


def test_a_name_must_fit_one_result(workspace, suite, provider):
    assert "no results yet" in vulnbench("compare", "a", "b", expect=2).err
    flagging(workspace, suite, "tool", REAL)
    for blind in (True, False):
        run_cell(workspace, suite.target, "B3", MODEL, blind=blind)
    assert "Did you mean 'tool'" in vulnbench("compare", "tol", "B3", expect=2).err
    assert "same result twice" in vulnbench("compare", "tool", "TOOL", expect=2).err
    assert f"B3,{MODEL},blind=false" in vulnbench("compare", "tool", "B3", expect=2).err
    vulnbench("compare", "B3,blind=true", f"B3,{MODEL},blind=false")


def test_a_vote_of_three(workspace, suite, tmp_path):
    for tool, cases in {"a": [1, 3, 2], "b": [1, 3, 5], "c": [1, 4]}.items():
        flagging(workspace, suite, tool, cases)
    rows, _ = written(tmp_path, "combine", "a", "b", "c")
    assert [(row["name"], row["metrics"]["tp"], row["metrics"]["fp"]) for row in rows[3:]] == [
        ("union", 3, 2),
        ("vote, 2 of 3", 2, 0),
        ("intersection", 1, 0),
    ]


def test_a_sweep_makes_no_call(workspace, suite, provider, tmp_path):
    def review(asked):
        number = number_in(asked.prompt)
        return {"findings": [found(cwe_of(number), confidence=0.8 if number in REAL[1:] else 0.4)]}

    provider.script = review
    remember(workspace, suite.target)
    run_cell(workspace, suite.target, "B3", MODEL)
    rows, _ = written(tmp_path, "sweep", "B3")
    assert {row["threshold"]: counts(row) for row in rows} == {
        None: (20, 0, 0, 20),
        0.4: (20, 0, 0, 20),
        0.8: (19, 1, 20, 0),
    }
    assert len(provider.asked) == 40

    flagging(workspace, suite, "tool", SAFE)
    assert "nothing to sweep" in vulnbench("sweep", "tool", expect=2).err
