import inspect

import dagster as dg
import pytest

from tests.support.commands import vulnbench
from tests.support.needs import ROOT
from vulnbench_dagster.core.workspace import BUNDLED
from vulnbench_dagster.resources.events import EventLog
from vulnbench_dagster.resources.instance import open_instance


@pytest.mark.parametrize(
    ("text", "cause"), [("storage: [", "not a YAML mapping"), ("12", "not a YAML mapping"), ("nux: 3", "nux")]
)
def test_a_broken_configuration_is_named(workspace, suite, text, cause):
    workspace.resources.mkdir()
    (workspace.resources / "dagster.yaml").write_text(text)
    assert cause in vulnbench("run", "--condition", "B3", "--model", "mock", *suite.flags, expect=2).err


def test_a_checkout_and_an_empty_folder_keep_their_runs_alike():
    assert (ROOT / "dagster.yaml").read_text() == (BUNDLED / "dagster.yaml").read_text()


def test_the_private_event_log_that_we_subclass_is_as_we_expect(workspace):
    """When this fails, mend resources/events.py before raising the bound on dagster in pyproject.toml."""
    overridden = [name for name in vars(EventLog) if not name.startswith("_")]
    for name in (*overridden, "conn_string_for_shard"):
        ours, theirs = (inspect.signature(getattr(kind, name)).parameters for kind in EventLog.__mro__[:2])
        assert list(ours) == list(theirs), name

    @dg.asset
    def one():
        return None

    with open_instance(workspace) as instance:
        assert isinstance(instance.event_log_storage, EventLog)
        run_id = dg.materialize([one], instance=instance).run_id
        stock = EventLog.__mro__[1](instance.event_log_storage._base_dir)
        assert stock.get_logs_for_run(run_id) == instance.all_logs(run_id) != []
        assert stock.all_asset_keys() == [one.key]
