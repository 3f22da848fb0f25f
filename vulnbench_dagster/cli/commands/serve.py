from typing import Annotated

from cyclopts import Parameter, validators

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.render.terminal import say


def command(*, port: Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**16))] = 8077) -> None:
    """Start the demo app on loopback, for a dynamic scan, and print its URL. Ctrl-C stops it.

    Parameters
    ----------
    port
        Port of the app (0: any that is free).
    """
    say(
        "The app is vulnerable on purpose: any user of this machine can run commands as you through it.\n"
        "Scan it from another terminal, with the URL below:\n"
        """  vulnbench run --target demo --condition B2 --config '{"dast_engine": "wapiti"}' --url URL"""
    )
    Workspace().serve(port=port).take_over()
