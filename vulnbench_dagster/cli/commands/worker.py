from typing import Annotated

from cyclopts import Parameter, validators


def command(*, runs: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 1) -> None:
    """Carry out the runs that the daemon of a deployment on several machines launches.

    Parameters
    ----------
    runs
        Runs at once on this machine.
    """
    from vulnbench_dagster.core.workspace import Workspace
    from vulnbench_dagster.resources.worker import work

    work(Workspace.current(), runs)
