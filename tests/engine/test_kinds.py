from vulnbench_dagster.core.evaluation import Cell
from vulnbench_dagster.core.settings import Settings
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.records import blank

TOOLS = """
[unsaid]
command = ["scan", "{source}"]
[said]
command = ["scan", "{source}"]
kind = "scanner"
[agent]
command = ["scan", "{source}", "{model}"]
"""


def test_an_evaluation_says_what_kind_of_detector_made_it_and_never_guesses(workspace, suite):
    workspace.resources.mkdir(exist_ok=True)
    (workspace.resources / "tools.toml").write_text(TOOLS)
    context = Context(workspace, Settings(), {"suite": suite.target})
    expected = {"B1": "scanner", "B3": "model", "C1": "hybrid", "C3": "hybrid"}
    expected |= {"unsaid": None, "said": "scanner", "agent": "model"}
    cells = [Cell("suite", "mock" if context.condition(name).uses_model else None, name) for name in expected]
    assert {cell.condition: blank(context, cell, 1).kind for cell in cells} == expected
