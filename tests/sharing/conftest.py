import pytest

from tests.support.provider import KEY, found
from tests.support.suites import cwe_of, number_in, run_cell
from vulnbench_dagster.corpora.targets import remember


@pytest.fixture
def modelled(workspace, suite, provider):
    """A paid model's result, whose findings quote the source, a path of this machine and a key."""
    workspace.resources.joinpath("prices.toml").write_text('["api:openai:one"]\ninput = 1\noutput = 1\n')

    def script(asked):
        number = number_in(asked.prompt)
        words = f"def page_{number}() in {suite.source}/x.py, by {KEY}"
        return {"findings": [found(cwe_of(number), description=words)] * (number % 2)}

    provider.script = script
    remember(workspace, suite.target)
    return run_cell(workspace, suite.target, "B3", "api:openai:one")
