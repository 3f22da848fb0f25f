from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.render.terminal import say


def command(*, port: int = 3000) -> None:
    """Start the Dagster UI and its daemon, on loopback. Ctrl-C stops them.

    Parameters
    ----------
    port
        Port of the UI.
    """
    service = Workspace().ui(port=port)
    say(f"Starting the UI at {service.url}")
    service.take_over()
