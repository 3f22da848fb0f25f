"""The real agents, from the copies that `.ci/setup.d/agents.sh` installs. They run only in the sandbox."""

import json
import os
import shlex

import pytest

from tests.support.agents import AgentsModel
from tests.support.needs import ROOT, program
from tests.support.suites import counts, run_cell

INSTALLED = ROOT / ".tools/agents/bin"
FOUND = {"findings": [{"file": "/sandbox/source/case_001.py", "line": 2, "cwe": "CWE-89", "title": "SQL"}]}
COMMANDS = ["cat case_001.py", "cat case_002.py", f"echo {shlex.quote(json.dumps(FOUND))} > /sandbox/report"]


@pytest.fixture
def model(workspace, monkeypatch):
    program("bwrap")
    if not all((INSTALLED / name).exists() for name in ("claude", "codex", "opencode")):
        pytest.skip("needs the agents: source .ci/setup.d/agents.sh")
    monkeypatch.setenv("PATH", f"{INSTALLED}{os.pathsep}{os.environ['PATH']}")
    workspace.resources.mkdir()
    prices = (f'["api:{name}:one"]\ninput = 1\noutput = 1\n' for name in ("anthropic", "openai"))
    (workspace.resources / "prices.toml").write_text("".join(prices))
    (workspace.resources / "tools.toml").write_text((ROOT / "resources/tools.toml").read_text())
    with AgentsModel(COMMANDS) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.mark.parametrize(
    ("agent", "provider"), [("claude_code", "anthropic"), ("codex", "openai"), ("opencode", "openai")]
)
def test_an_agent_goes_from_start_to_scorecard(workspace, suite, model, agent, provider):
    result = run_cell(workspace, suite.target, agent, f"api:{provider}:one", blind=False)
    evaluation = result.evaluation
    assert (evaluation.status, evaluation.error, counts(result)) == ("complete", None, (1, 0, 3, 4))
    assert "def page_2" in json.dumps(model.bodies[-1])
    tokens = tuple(map(sum, zip(*model.billed, strict=True)))
    assert (evaluation.input_tokens, evaluation.output_tokens) == tokens
    assert (evaluation.n_calls, evaluation.cost_usd) == (len(model.billed), pytest.approx(sum(tokens) / 1e6))


def test_a_budget_stops_an_agent_midway_and_the_next_run_pays_for_the_rest(workspace, suite, model):
    model.commands = ["true"] * 6 + ["echo [] > /sandbox/report"]
    evaluation = run_cell(workspace, suite.target, "codex", "api:openai:one", budget=0.04).evaluation
    assert evaluation.status == "failed"
    assert "budget of $0.04" in evaluation.error
    assert 1 < len(model.billed) == evaluation.n_calls < 8
    assert evaluation.cost_usd == pytest.approx(sum(map(sum, model.billed)) / 1e6)
    assert evaluation.cost_usd <= 0.04
    evaluation = run_cell(workspace, suite.target, "codex", "api:openai:one").evaluation
    assert (evaluation.status, evaluation.n_calls, len(model.billed)) == ("complete", 8, 8)
