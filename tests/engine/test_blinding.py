"""What reaches a model, and what comes back, when a target is blinded."""

import json
import re

import pytest

from tests.support.commands import vulnbench
from tests.support.needs import shared_data
from tests.support.provider import found
from tests.support.suites import counts, number_in, run_cell
from vulnbench_dagster.analysis.blinding.renamer import Renamer
from vulnbench_dagster.assets.keys import CORPUS
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.hints import hints_left
from vulnbench_dagster.resources.instance import open_instance
from vulnbench_dagster.store.loading import load_outcome

HINT = re.compile(r"case_\d|(sqli|cmdi)-00|the answer")
MODEL = "local:one"


@pytest.fixture
def suite(suite):
    for number, path in enumerate(sorted(suite.source.iterdir())):
        route = f"/{('sqli', 'cmdi')[number // 2 % 2]}-00/{path.stem}"
        path.write_text(f'{path.read_text()}# the answer\nROUTE = "{route}"\n')
    return suite


def sent(provider):
    return json.dumps([asked.body for asked in provider.asked])


def test_no_prompt_of_any_condition_holds_a_hint(workspace, suite, provider, tmp_path):
    (suite.source / "helpers.py").write_text('def route():  # the answer\n    return "/sqli-00/case_001"\n')
    with (suite.source / "case_001.py").open("a") as case:
        case.write("from helpers import route\nroute()\n")
    report = suite.semgrep_report(tmp_path / "scan.json")
    report.write_text(report.read_text().replace("tainted", "/sqli-00/case_001 in case_001.py"))
    knobs = {name: {"scan_in": str(report)} for name in ("C1", "D2")} | {"A4": {"retriever": "lexical"}}
    # C3 and C4 read through the same view, and would run their tools here.
    chosen = [
        name
        for name, each in conditions(workspace).items()
        if each.uses_model and each.needs == "source" and name not in ("C3", "C4")
    ]
    assert len(chosen) >= 11
    for name in chosen:
        provider.asked = []
        result = run_cell(workspace, suite.target, name, MODEL, knobs.get(name))
        assert (result.scorecard.status, result.evaluation.variant_json["blind"]) == ("complete", True)
        assert provider.asked
        assert not HINT.search(sent(provider)), name


def test_findings_come_back_and_the_two_variants_stand_apart(workspace, suite, provider):
    provider.script = lambda asked: {"findings": [found(89, 2)] if number_in(asked.prompt) == 1 else []}
    hidden = run_cell(workspace, suite.target, "B3", MODEL)
    plain = run_cell(workspace, suite.target, "B3", MODEL, blind=False)
    assert counts(hidden) == counts(plain) == (1, 0, 3, 4)
    [finding] = load_outcome(workspace, hidden.evaluation.evaluation_id).findings
    assert (finding.file, finding.unit, finding.line) == ("case_001.py", "case_001.py", 2)
    assert (hidden.evaluation.variant_json, plain.evaluation.variant_json) == ({"blind": True}, {})
    assert "the answer" in provider.asked[-1].prompt


def test_the_flag_overrides_the_target_which_overrides_its_labels(workspace, suite):
    target = suite.target.model_copy(update={"blind": False})
    assert run_cell(workspace, target, "B3", "mock").evaluation.variant_json == {}
    assert run_cell(workspace, target, "B3", "mock", blind=True).evaluation.variant_json == {"blind": True}


def test_a_current_cell_blinds_nothing_and_an_edit_costs_one_call(workspace, suite, provider, monkeypatch):
    first = run_cell(workspace, suite.target, "B3", MODEL)
    assert hints_left(Context(workspace, targets={"suite": suite.target}), "suite") == []
    with monkeypatch.context() as patch:
        patch.delattr(Renamer, "source")
        assert run_cell(workspace, suite.target, "B3", MODEL).evaluation == first.evaluation
        assert hints_left(Context(workspace, targets={"suite": suite.target}), "suite") == []
    with (suite.source / "case_003.py").open("a") as file:
        file.write("vulnerable_too = 1\n")
    provider.asked = []
    run_cell(workspace, suite.target, "B3", MODEL)
    assert [number_in(asked.prompt) for asked in provider.asked] == [3]


def test_answer_files_are_left_out_unless_they_hold_a_label(workspace, provider, tmp_path):
    source = tmp_path / "app"
    for name in ("login.ts", "data/static/codefixes/login_1_correct.ts", "solutions/store.ts"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text("run()\n")
    labels = tmp_path / "labels.json"
    labels.write_text(json.dumps([{"id": "a", "cwe": 89, "location": "solutions/store.ts:1"}]))
    target = Target(name="app", source=source, ground_truth=labels, blind=True)
    made = run_cell(workspace, target, "B3", MODEL).evaluation
    units = load_outcome(workspace, made.evaluation_id).units
    assert ([unit.unit for unit in units], made.is_sample) == (["login.ts", "solutions/store.ts"], False)
    assert run_cell(workspace, target, "B3", MODEL, blind=False).evaluation.n_units == 3


def test_real_zap_alerts_are_triaged_without_their_routes(workspace, provider, dead_url):
    data = shared_data("owasp-java")
    target = Target(name="java", ground_truth=data / "expectedresults-1.2.csv", url=dead_url)
    knobs = {"scan_in": str(data / "Benchmark_1.2-ZAPweekly-20160905.xml")}
    verdict = {"reason": "r", "verdict": "confirmed", "confidence": 1}
    provider.script = lambda asked: dict.fromkeys(asked.schema["required"], verdict)
    scan, triage = (
        run_cell(workspace, target, "B2", None, knobs),
        run_cell(workspace, target, "C2", MODEL, knobs),
    )
    assert len(provider.asked) > 100
    assert not re.search(r"(?i)BenchmarkTest|(xss|sqli|cmdi|pathtraver|securecookie)-\d\d", sent(provider))
    assert counts(triage) == counts(scan)
    assert "blind" not in scan.evaluation.variant_json


def test_the_asset_check_warns_of_a_hint_that_is_left(workspace, suite):
    (suite.source / "case_002.py").write_text("library.run_sqli_demo()\n")
    vulnbench("run", "--condition", "B3", "--model", "mock", "--name", "suite", *suite.flags)
    with open_instance(workspace) as instance:
        [check] = [
            event.dagster_event.event_specific_data
            for run in instance.get_runs()
            for event in instance.all_logs(run.run_id)
            if event.dagster_event_type
            and event.dagster_event_type.value == "ASSET_CHECK_EVALUATION"
            and event.dagster_event.event_specific_data.asset_key == CORPUS
        ]
    assert not check.passed
    assert check.metadata["first"].value == [
        {"file": "case_002.py", "kind": "name of a bug", "text": "run_sqli_demo"}
    ]
