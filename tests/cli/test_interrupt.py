import subprocess
import sys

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
