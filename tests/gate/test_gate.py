import json
from xml.etree import ElementTree

import pytest

import vulnbench_dagster as vb
from tests.support.commands import vulnbench
from tests.support.imports import realvuln_entry, realvuln_labels, saved, score_report, semgrep_report
from tests.support.provider import Status, found
from tests.support.repositories import commit_files, git
from tests.support.results import flagging
from tests.support.reviews import App
from tests.support.suites import cwe_of, make_suite, number_in, run_cell
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.corpora.targets import remember

CRASH = [{"level": "error", "type": "Fatal error", "message": "out of memory"}]


@pytest.fixture
def baseline(tmp_path, suite):
    """Written in another workspace: the tool finds three bugs and raises one false alarm."""
    other = vb.Workspace(tmp_path / "other")
    flagging(other.folders, suite, "<tool>", [1, 2, 3, 5])
    other.gate("<tool>", save=tmp_path / "baseline.json")
    return tmp_path / "baseline.json"


def failed(gated):
    return [each.name for each in gated.checks if each.outcome == "failed"]


def test_one_lost_bug_fails_a_scanner_even_when_it_gains_another(workspace, suite, baseline, tmp_path):
    flagging(workspace, suite, "<tool>", [1, 2, 3, 5])
    vulnbench("gate", "<tool>", "--baseline", baseline)
    flagging(workspace, suite, "<tool>", [1, 3, 7])
    text, files = baseline.read_text(), ["--summary", tmp_path / "s.md", "--junit", tmp_path / "j.xml"]
    ended = vulnbench("gate", "<tool>", "--baseline", baseline, "--save", baseline, *files, expect=1)
    assert "lost 1 real bug (case_005)" in ended.err and baseline.read_text() == text
    assert "## \\<tool\\> fails the gate" in (tmp_path / "s.md").read_text()
    report = ElementTree.parse(tmp_path / "j.xml")
    assert [(each.get("classname"), each.get("name")) for each in report.findall(".//testcase[failure]")] == [
        ("<tool>", "Lost bugs")
    ]
    vulnbench("gate", "<tool>", "--baseline", baseline, "--max-lost-bugs", 1)
    vulnbench("gate", "<tool>", "--baseline", "<tool>,previous", expect=1)
    vulnbench("compare", "<tool>,previous", "<tool>", "--fail-on-regression", expect=1)


def test_a_result_on_earlier_source_neither_passes_nor_is_saved(workspace, suite, tmp_path):
    api, path = vb.Workspace(), tmp_path / "baseline.json"
    remember(workspace, suite.target)
    run_cell(workspace, suite.target, "B3", "mock")
    api.gate("B3", save=path)
    (suite.source / "case_001.py").write_text("def page_1():\n    pass\n")
    assert failed(api.gate("B3", baseline=path)) == ["Finished"]
    with pytest.raises(BadInput, match=r"stale.*source has changed"):
        api.gate("B3", save=path)


def test_a_model_has_the_test_and_the_limits(workspace, provider, tmp_path):
    suite, api, path = make_suite(tmp_path / "suite", 40), vb.Workspace(), tmp_path / "baseline.json"
    (workspace.resources / "prices.toml").write_text('["api:openai:one"]\ninput = 100\noutput = 100\n')

    def run(cases, broken=()):
        def script(asked):
            number = number_in(asked.prompt)
            return (
                Status(400) if number in broken else {"findings": [found(cwe_of(number))] * (number in cases)}
            )

        provider.script = script
        run_cell(workspace, suite.target, "B3", "api:openai:one", fresh_since=now())

    real = list(range(1, 41, 2))
    run(real)
    api.gate("B3", save=path)
    run([*real[1:], 2])
    assert api.gate("B3", baseline=path).passed and not api.compare("B3,previous", "B3").regressions
    strict = api.gate("B3", baseline=path, max_lost_bugs=0, max_new_false_alarms=0, max_cost=0.43)
    assert failed(strict) == ["Lost bugs", "New false alarms", "Cost"]
    assert api.gate("B3", baseline=path, max_lost_bugs=1, max_new_false_alarms=1, max_cost=0.45).passed
    assert api.gate("B3", baseline="B3,previous").checks[1] == api.gate("B3", baseline=path).checks[1]
    run(real[10:])
    assert failed(api.gate("B3", baseline=path)) == ["Score"]
    run(real, broken=[2])
    assert "Finished" in failed(api.gate("B3", baseline=path))


def test_a_crash_or_an_unknown_cost_never_passes(workspace, suite, baseline):
    flagging(workspace, suite, "<tool>", [1, 2, 3, 5])
    assert failed(vb.Workspace().gate("<tool>", baseline=baseline, max_cost=1)) == ["Cost"]
    flagging(workspace, suite, "<tool>", [], errors=CRASH)
    assert vulnbench("gate", "<tool>", "--baseline", baseline, expect=None).code != 0


def test_an_old_false_alarm_is_not_new_in_another_checkout(workspace, tmp_path):
    api, path = vb.Workspace(), tmp_path / "baseline.json"

    def run(root, shift, *more, real=True):
        entry = realvuln_entry(lines=(20 + shift,), real=real)
        labels = saved(tmp_path / "labels.json", realvuln_labels(entry))
        alarms = [(f"{root}/a/x.py", 20 + shift, 89), (f"{root}/a/y.py", 5 + shift, 79), *more]
        score_report(workspace, saved(tmp_path / "report.json", semgrep_report(*alarms)), labels)

    run("/home/ann/app", 0)
    api.gate("semgrep", save=path)
    assert "ann" not in path.read_text()
    run("/builds/7", 3)
    assert api.gate("semgrep", baseline=path, max_new_false_alarms=0).passed
    run("/builds/7", 3, ("/builds/7/a/z.py", 1, 79))
    assert failed(api.gate("semgrep", baseline=path, max_new_false_alarms=0)) == ["New false alarms"]
    run("/builds/7", 3, real=False)
    with pytest.raises(BadInput, match="other labels"):
        api.gate("semgrep", baseline=path)


def test_a_bad_baseline_is_refused(workspace, suite, baseline, tmp_path):
    flagging(workspace, suite, "<tool>", [1])
    empty = json.loads(baseline.read_text()) | {"targets": {}}
    for content in (baseline.read_text()[:-20], {}, empty):
        vulnbench("gate", "<tool>", "--baseline", saved(tmp_path / "bad.json", content), expect=2)
    assert "Cannot read" in vulnbench("gate", "<tool>", "--baseline", tmp_path / "no.json", expect=2).err


def test_new_claims_with_no_verdict_count_against_the_limit_on_false_alarms(tmp_path):
    app, path = App.declared(tmp_path), tmp_path / "baseline.json"
    app.report("tool", 2, 22)
    with pytest.raises(BadInput, match="vulnbench review"):
        app.api.gate("tool", save=path)
    app.decide(2, "real")
    app.api.gate("tool", save=path)
    assert failed(app.api.gate("tool", baseline=str(path), max_new_false_alarms=0)) == []
    app.report("tool", 2, 22, 42)
    assert failed(app.api.gate("tool", baseline=str(path), max_new_false_alarms=0)) == ["New false alarms"]


def test_committing_the_workspace_leaves_its_store_out(workspace, suite):
    flagging(workspace, suite, "tool", [1])
    vb.Workspace().gate("tool", save=workspace.root / "baseline.json")
    commit_files(workspace.root, {})
    committed = git(workspace.root, "ls-files").split()
    assert "baseline.json" in committed and not any(each.startswith(".vulnbench") for each in committed)
