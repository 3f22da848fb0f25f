import pytest

from tests.support.commands import vulnbench
from tests.support.needs import ROOT
from vulnbench_dagster.core.workspace import BUNDLED


@pytest.mark.parametrize(
    ("text", "cause"), [("storage: [", "not a YAML mapping"), ("12", "not a YAML mapping"), ("nux: 3", "nux")]
)
def test_a_broken_configuration_is_named(workspace, suite, text, cause):
    workspace.resources.mkdir()
    (workspace.resources / "dagster.yaml").write_text(text)
    assert cause in vulnbench("run", "--condition", "B3", "--model", "mock", *suite.flags, expect=2).err


def test_a_checkout_and_an_empty_folder_keep_their_runs_alike():
    assert (ROOT / "dagster.yaml").read_text() == (BUNDLED / "dagster.yaml").read_text()
