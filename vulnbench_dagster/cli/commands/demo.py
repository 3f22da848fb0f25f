import shutil
import sys
from pathlib import Path

from vulnbench_dagster.cli.flags import Output
from vulnbench_dagster.cli.render.terminal import say


def command(*, output: Output = None, plain: bool = False) -> int:
    """Run Semgrep and the mock model on the bundled app. Needs no key and no network.

    Parameters
    ----------
    output
        Write the scorecards here, as JSON.
    plain
        No colour and no progress bars.
    """
    from vulnbench_dagster.cli.render.progress import opened
    from vulnbench_dagster.cli.render.results import conclude

    with opened(plain) as workspace:
        results = workspace.demo(output=output)
    code = conclude(results, plain=plain)
    program = "vulnbench" if shutil.which("vulnbench") else Path(sys.executable).with_name("vulnbench")
    say(
        f"\nOpen the Dagster UI:  {program} ui\n"
        f'Query the results:    {program} sql "SELECT condition, model, score FROM leaderboard"\n'
        f"Try a real model:     {program} run --target demo --condition B3 C1 --model local:NAME"
    )
    return code
