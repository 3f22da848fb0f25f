"""Conditions that partitions/conditions.toml makes from others."""

import pytest

import vulnbench_dagster as vb
from tests.support.commands import vulnbench
from tests.support.matrix import declare
from tests.support.suites import run_cell

TASK = "Find what costs $5 or more. {braces} stay."


def own(workspace, table, prompt=TASK):
    workspace.partitions.mkdir(exist_ok=True)
    (workspace.partitions / "conditions.toml").write_text(f'enabled = ["terse"]\n[conditions.terse]\n{table}')
    (workspace.root / "terse.txt").write_text(prompt)


def test_the_prompt_replaces_the_instructions_and_is_printed_as_it_is_sent(workspace, provider, suite):
    declare(workspace, suite, models=["local:one"])
    own(workspace, 'base = "B3"\nprompt = "terse.txt"')
    assert "terse" in vulnbench("list").out.split()
    [shown] = vb.Workspace().prompt("terse", target="suite", file="case_003.py")
    assert TASK in vulnbench("prompt", "terse", "--target", "suite").out
    assert provider.asked == []
    vulnbench("backfill")
    system, user = (message.content for message in shown.messages)
    assert (system, user) in [(each.system, each.prompt) for each in provider.asked]
    assert system.startswith(TASK) and "reviewing code" not in system
    assert "<<< and >>> markers" in system and "one JSON object" in system

    assert [each.state for each in vb.Workspace().status()] == ["current"]
    (workspace.root / "terse.txt").write_text("Other words.")
    assert [(each.state, "prompts" in each.reason) for each in vb.Workspace().status()] == [("stale", True)]


def test_its_knobs_go_with_its_name_and_may_choose_its_scan(workspace, provider, suite, tmp_path):
    scan = suite.semgrep_report(tmp_path / "scan.json")
    own(workspace, f'base = "C1"\nprompt = "terse.txt"\nknobs = {{ scan_in = "{scan}" }}')
    [result] = vb.Workspace().run(
        ["terse"], models=["local:one"], source=suite.source, ground_truth=suite.labels
    )
    assert (result.status, result.trace["alerts"]) == ("complete", 8)
    assert provider.asked[0].system.startswith(TASK)
    assert not (workspace.state / "scans").exists()


@pytest.mark.parametrize(
    ("table", "prompt", "cause"),
    [
        ('base = "B9"', TASK, "Unknown condition 'B9'"),
        ('base = "B3"\nknobs = { max_filez = 1 }', TASK, "Did you mean 'max_files'"),
        ('base = "B3"\nprompt = "absent.txt"', TASK, "absent.txt"),
        ('base = "B3"\nprompt = "terse.txt"', " \n", "is empty"),
        ('base = "B1"\nprompt = "terse.txt"', TASK, "has none to replace"),
        ('base = "C3"\nprompt = "terse.txt"', TASK, "has none to replace"),
    ],
)
def test_a_declaration_that_cannot_work_is_refused(workspace, suite, table, prompt, cause):
    own(workspace, table, prompt)
    with pytest.raises(vb.BadInput, match=cause):
        run_cell(workspace, suite.target, "terse", "mock")


def test_a_result_of_an_earlier_prompt_or_price_is_marked(workspace, provider, suite):
    def marks():
        return dict(vb.Workspace().sql("SELECT model, marks FROM standings WHERE model IS NOT NULL").rows())

    declare(workspace, suite)
    own(workspace, 'base = "B3"\nprompt = "terse.txt"')
    vb.Workspace().run(["terse"], models=["local:one", "local:two"], targets=["suite"])
    assert marks() == {"local:one": [], "local:two": []}
    (workspace.root / "terse.txt").write_text("Other words.")
    assert marks()["local:one"] == ["condition since edited"]
    vb.Workspace().run(["terse"], models=["local:one"], targets=["suite"])
    assert "two: condition since edited" in vulnbench("compare", "terse,local:one", "terse,local:two").out
    (workspace.resources / "prices.toml").write_text('["local:one"]\ninput = 1\noutput = 1')
    assert marks() == {"local:one": ["price since corrected"], "local:two": ["condition since edited"]}
