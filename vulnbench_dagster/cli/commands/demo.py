import shutil
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from vulnbench_dagster.cli.run_options import RunOptions
from vulnbench_dagster.cli.terminal import say


def command(
    *, output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None, plain: bool = False
) -> int:
    """Run Semgrep and the mock model on the bundled app. Needs no key and no network.

    Parameters
    ----------
    output
        Write the scorecards here, as JSON.
    plain
        No colour and no progress bars.
    """
    from vulnbench_dagster.cli.running import run_matrix

    code = run_matrix(
        RunOptions(condition=["B1", "B3", "C1"], model=["mock"], target=["demo"], output=output, plain=plain)
    )
    program = "vulnbench" if shutil.which("vulnbench") else Path(sys.executable).with_name("vulnbench")
    say(
        f"\nOpen the Dagster UI:  {program} ui\n"
        f'Query the results:    {program} sql "SELECT condition, model, score FROM leaderboard"\n'
        f"Try a real model:     {program} run --target demo --condition B3 C1 --model local:NAME"
    )
    return code
