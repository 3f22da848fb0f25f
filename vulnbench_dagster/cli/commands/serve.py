import os
import sys
from typing import Annotated

from cyclopts import Parameter, validators

from vulnbench_dagster.cli.terminal import say


def command(*, port: Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**16))] = 8077) -> None:
    """Start the demo app on loopback, for a dynamic scan, and print its URL. Ctrl-C stops it.

    Parameters
    ----------
    port
        Port of the app (0: any that is free).
    """
    from vulnbench_dagster.core.workspace import BUNDLED
    from vulnbench_dagster.plumbing.secrets import environment_without_secrets

    say(
        "The app is vulnerable on purpose: any user of this machine can run commands as you through it.\n"
        "Scan it from another terminal, with the URL below:\n"
        """  vulnbench run --target demo --condition B2 --config '{"dast_engine": "wapiti"}' --url URL"""
    )
    app = [sys.executable, str(BUNDLED / "demo/source/app.py"), f"--port={port}"]
    # An attack that works reads the app's environment, and a scanner may quote it in an alert.
    os.execve(sys.executable, app, environment_without_secrets())
