from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.render.terminal import say


def command(*, port: int = 3000, report_port: int = 0) -> None:
    """Start the Dagster UI, its daemon and the report, on loopback. Ctrl-C stops them.

    Parameters
    ----------
    port
        Port of the UI.
    report_port
        Port of the report (0: any that is free).
    """
    service = Workspace().ui(port=port, report_port=report_port)
    say(f"Starting the UI at {service.url}")
    service.take_over()
