"""A tool that takes a model, from its run in the sandbox to its stored result."""

import json

import pytest

import vulnbench_dagster as vb
from tests.support.matrix import Daemon
from tests.support.money import foresee_exactly
from tests.support.needs import program
from tests.support.provider import Status, Text
from tests.support.suites import run_cell
from vulnbench_dagster.core.brief import Brief

MODEL = "api:openai:one"
# Asks about three files. Like many tools, it carries on after an error.
CARELESS = """
import urllib.request
for name in sorted(os.listdir())[:3]:
    turns = [{"role": "system", "content": "Review"}, {"role": "user", "content": open(name).read()}]
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": sys.argv[3], "messages": turns}).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
    )
    try:
        urllib.request.urlopen(request).read()
    except OSError:
        pass
report()
"""


@pytest.fixture
def careless(shop, provider, monkeypatch):
    """Its workspace. A call costs $0.12."""
    program("bwrap")
    foresee_exactly(monkeypatch)
    provider.script = lambda asked: Text("Fine.")
    (shop.workspace.resources / "prices.toml").write_text(f'["{MODEL}"]\ninput = 1000\noutput = 2000\n')
    shop.tool(CARELESS, "{model_name}")
    return shop.workspace


def test_its_calls_are_in_sql_and_in_its_cost(careless, suite, provider):
    workspace = vb.Workspace(careless.root)
    flags = {"source": suite.source, "ground_truth": suite.labels, "models": [MODEL]}
    results = workspace.run(["mine"], budget=5, repeats=2, **flags)
    assert [(each.n_calls, each.cost_usd) for each in results] == [(3, pytest.approx(0.36))] * 2
    used = "SELECT count(*), sum(input_tokens), sum(output_tokens) FROM model_calls WHERE condition = 'mine'"
    assert workspace.sql(used).rows() == [(6, 600, 60)]
    assert len(provider.asked) == 6


def test_a_budget_stops_it_and_the_next_run_pays_only_for_the_rest(careless, suite, provider):
    stopped = run_cell(careless, suite.target, "mine", MODEL, budget=0.3).evaluation
    assert (stopped.status, stopped.n_findings, stopped.cost_usd) == ("failed", None, pytest.approx(0.24))
    assert "budget of $0.3" in stopped.error
    ended = run_cell(careless, suite.target, "mine", MODEL, budget=0.3).evaluation
    assert (ended.status, ended.n_calls, len(provider.asked)) == ("complete", 3, 3)


def test_a_fresh_run_that_its_budget_stops_goes_on_where_it_was(careless, suite, provider):
    flags = {"source": suite.source, "ground_truth": suite.labels, "models": [MODEL], "fresh": True}
    ended = [vb.Workspace(careless.root).run(["mine"], budget=0.3, **flags)[0].status for _ in range(2)]
    assert (ended, len(provider.asked)) == (["failed", "complete"], 3)


def test_another_effort_runs_it_again(careless, suite, provider):
    for effort in ("low", "low", "high"):
        (careless.resources / "providers.toml").write_text(f'["api:openai"]\neffort = "{effort}"')
        run_cell(careless, suite.target, "mine", MODEL)
    assert [each.body["reasoning_effort"] for each in provider.asked] == ["low"] * 3 + ["high"] * 3


def test_a_corrected_price_reruns_nothing(careless, suite, provider):
    first = run_cell(careless, suite.target, "mine", MODEL).evaluation
    (careless.resources / "prices.toml").write_text(f'["{MODEL}"]\ninput = 2000\noutput = 4000\n')
    second = run_cell(careless, suite.target, "mine", MODEL).evaluation
    assert (second.cost_usd, second.trace) == (pytest.approx(0.72), first.trace)


def test_automation_runs_it_within_the_daily_budget(careless, suite, provider):
    careless.partitions.mkdir()
    vb.Workspace(careless.root).add_target("suite", source=suite.source, ground_truth=suite.labels)
    (careless.partitions / "models.toml").write_text(f'["{MODEL}"]')
    (careless.partitions / "conditions.toml").write_text('enabled = ["mine"]')
    (careless.resources / "automation.toml").write_text("daily_budget = 1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VULNBENCH_WORKSPACE", str(careless.root))
        Daemon(careless).settle()
    assert [each.state for each in vb.Workspace(careless.root).status()] == ["current"]
    assert len(provider.asked) == 3


@pytest.mark.parametrize(
    ("replies", "status", "cause"),
    [
        ([Status(500)] * 3, "failed", "No call of mine was answered"),
        ([Text("Fine."), Status(401)], "failed", "refused the API key"),
        ([Text("Fine."), Status(503), Text("Fine.")], "incomplete", "a call got no reply"),
        ([Text("Fine."), Text("", "refusal"), Text("Fine.")], "incomplete", "the model refused"),
    ],
)
def test_a_failure_that_the_tool_swallows_is_no_clean_result(
    careless, suite, provider, replies, status, cause
):
    provider.script = lambda asked: replies[len(provider.asked) - 1]
    evaluation = run_cell(careless, suite.target, "mine", MODEL).evaluation
    assert (evaluation.status, cause in evaluation.error) == (status, True)


def test_a_tool_that_asks_another_model_fails(careless, shop, suite, provider):
    shop.tool(CARELESS, "two", "{model}")
    assert "to one alone, and not to two" in run_cell(careless, suite.target, "mine", MODEL).evaluation.error
    assert provider.asked == []


def test_a_tool_that_never_reaches_its_model_is_no_clean_result(careless, shop, suite):
    shop.tool("report()", "{model}")
    evaluation = run_cell(careless, suite.target, "mine", MODEL).evaluation
    assert (evaluation.status, "made no call" in evaluation.error) == ("incomplete", True)


def test_a_prompt_that_ollama_cuts_in_silence_is_no_clean_result(careless, suite, provider):
    (suite.source / "case_002.py").write_text("x = 1\n" * 500)
    provider.fingerprint = "fp_ollama"
    evaluation = run_cell(careless, suite.target, "mine", MODEL, blind=False).evaluation
    assert (evaluation.status, "OLLAMA_CONTEXT_LENGTH" in evaluation.error) == ("incomplete", True)


def test_a_provider_that_the_meter_cannot_reach_fails_the_cell(careless, suite, provider, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "made-up-key")
    assert "network = true" in run_cell(careless, suite.target, "mine", "api:gemini:one").evaluation.error


def test_a_tool_does_not_apply_to_a_provider_whose_api_it_lacks(careless, shop, suite):
    shop.tool(CARELESS, "{model_name}", apis=["anthropic"])
    assert run_cell(careless, suite.target, "mine", MODEL).evaluation.status == "not_applicable"


def test_a_tool_outside_the_sandbox_is_metered_too(careless, shop, suite):
    shop.tool(CARELESS, "{model_name}", sandbox=False, free=True)
    assert run_cell(careless, suite.target, "mine", MODEL, budget=5).evaluation.cost_usd == pytest.approx(
        0.36
    )


def written(shop, content):
    program("bwrap")
    return shop.detect(f"open(output, 'w').write({json.dumps(content)!r})", "{task}", sandbox=True)


def test_the_findings_file_is_read_as_models_write_it(shop):
    entries = [
        {"file": "./a.py", "line": "3-5", "cwe": "CWE-89", "severity": "High", "confidence": 0.5},
        {"file": "lib/a.py", "line": 2, "cwe": ["CWE-79", 80], "confidence": "high"},
        {"file": "a.py", "contract": "Vault", "function": "pay", "class": "reentrancy"},
        {"file": "/sandbox/source/lib/a.py:38", "CWE": 78},
        {"path": "a.py", "line_number": "L38-L40", "cwe_id": 22},
    ]
    outcome = written(shop, {"findings": entries})
    assert [
        (each.file, each.line, each.end_line, each.cwes, each.vuln_class) for each in outcome.findings
    ] == [
        ("a.py", 3, 5, (89,), None),
        ("lib/a.py", 2, None, (79, 80), None),
        ("a.py", None, None, (), "reentrancy"),
        ("lib/a.py", 38, None, (78,), None),
        ("a.py", 38, 40, (22,), None),
    ]
    assert {unit.status for unit in outcome.units} == {"ok"}


def test_an_entry_that_cannot_be_read_leaves_the_others_and_an_incomplete_cell(shop):
    outcome = written(shop, {"findings": [{"file": "a.py", "cwe": 89}, {"cwe": 79}, "a thought"]})
    assert (len(outcome.findings), outcome.units[-1].status) == (1, "malformed")


def test_the_task_follows_the_kind_of_labels_and_a_prompt_of_ones_own(shop):
    script = "json.dump({'findings': [{'file': 'a.py', 'description': sys.argv[3]}]}, open(output, 'w'))"
    tasks = []
    for brief in (Brief(), Brief("class", ("reentrancy",)), Brief(task="Look for races.")):
        shop.bench.brief = brief
        tasks += [each.message for each in shop.detect(script, "{task}").findings]
    assert [['"cwe"' in task, "reentrancy" in task, "Look for races." in task] for task in tasks] == [
        [True, False, False],
        [False, True, False],
        [True, False, True],
    ]
