import signal
import subprocess
import sys

import pytest
from dagster import DagsterEventType

import vulnbench_dagster as vb
from vulnbench_dagster.resources.events import EventLog

PROGRAM = """
import signal, time
from vulnbench_dagster.cli import main

class Finalized:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def command(*_, **__):
    Finalized()
    time.sleep(60)

main.application = lambda _: command
main.main()
"""


def test_a_ctrl_c_that_lands_in_a_finalizer_still_ends_the_command():
    ended = subprocess.run(
        [sys.executable, "-c", PROGRAM, "run"], capture_output=True, text=True, check=False
    )
    assert ended.returncode == 130 and ended.stderr.startswith("vulnbench: Interrupted")


def test_a_ctrl_c_after_the_last_step_of_one_run_stops_the_next(workspace, suite, provider, monkeypatch):
    store, sent = EventLog.store_event, []

    def interrupted(self, event):
        if event.dagster_event_type == DagsterEventType.RUN_SUCCESS and not sent:
            sent.append(signal.raise_signal(signal.SIGINT))
        store(self, event)

    monkeypatch.setattr(EventLog, "store_event", interrupted)
    given = {"source": suite.target.source, "ground_truth": suite.target.ground_truth}
    with pytest.raises(KeyboardInterrupt):
        vb.Workspace().run(["B3"], models=["local:one"], **given)
    assert sent and not provider.asked
