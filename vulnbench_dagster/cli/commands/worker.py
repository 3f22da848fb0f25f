from typing import Annotated

from cyclopts import Parameter, validators

from vulnbench_dagster.api.workspace import Workspace


def command(*, runs: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 1) -> None:
    """Carry out the runs that the daemon of a deployment on several machines launches.

    Parameters
    ----------
    runs
        Runs at once on this machine.
    """
    Workspace().worker(runs=runs).take_over()
