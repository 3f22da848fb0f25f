from dataclasses import dataclass, field

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import keywords
from vulnbench_dagster.cli.render.removal import conclude, consent
from vulnbench_dagster.cli.render.terminal import Lines


@Parameter(name="*")
@dataclass(kw_only=True)
class ForgetOptions:
    target: list[str] = field(default_factory=list)
    """Results on these targets."""
    condition: list[str] = field(default_factory=list)
    """Results of these conditions or tools."""
    model: list[str] = field(default_factory=list)
    """Results of these models."""
    evaluation: list[str] = field(default_factory=list)
    """These evaluation ids."""
    with_prompts: bool = False
    """Remove their prompts, replies and raw output too. To run them again then costs money again."""
    yes: bool = False
    """Do not ask."""


def command(*, options: ForgetOptions | None = None) -> int:
    """Remove the results that fit all of the filters, with their history. The bill stays.

    It first shows what would go.
    """
    options = options or ForgetOptions()
    removal = Workspace(progress=Lines()).forget(**keywords(options, "yes"), yes=consent(options.yes))
    return conclude(removal.is_done)
