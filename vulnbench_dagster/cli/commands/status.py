from dataclasses import dataclass, field

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Output, keywords


@Parameter(name="*")
@dataclass(kw_only=True)
class StatusOptions:
    target: list[str] = field(default_factory=list)
    """These targets, in place of the declared ones."""
    model: list[str] = field(default_factory=list)
    """Only the cells of these models."""
    condition: list[str] = field(default_factory=list)
    """These conditions, in place of the enabled ones."""
    output: Output = None
    """Write the states here, as JSON."""
    plain: bool = False
    """No colour."""


def command(*, options: StatusOptions | None = None) -> None:
    """Show whether each cell of the declared matrix is current, and if not, why. Makes no call."""
    from vulnbench_dagster.cli.render.estimate import print_states

    options = options or StatusOptions()
    print_states(Workspace().status(**keywords(options)), plain=options.plain)
