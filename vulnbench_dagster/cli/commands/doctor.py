from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import keywords
from vulnbench_dagster.cli.render.terminal import (
    can_ask,
)


@Parameter(name="*")
@dataclass(kw_only=True)
class DoctorOptions:
    condition: list[str] = field(default_factory=list)
    """Conditions to check; by default the enabled ones."""
    model: list[str] = field(default_factory=list)
    """Model specs to check; by default the declared ones."""
    target: list[str] = field(default_factory=list)
    """Targets to check; by default the declared ones, or else demo."""
    url: str | None = None
    """Address of the running app, for dynamic conditions."""
    judge: str | None = None
    """Model spec of the judge, for labels that are prose."""
    config: str | None = None
    """Knobs, as a JSON object."""
    call: Annotated[bool | None, Parameter(negative="--no-call")] = None
    """Send each model one small, billed request, to see what its server supports. --model turns it on."""
    plain: bool = False
    """No colour."""


def command(*, options: DoctorOptions | None = None) -> int:
    """Check that targets, models and scanners are ready. In a terminal, offer to mend what is not.

    Runs no scan. Exits 1 when it finds a problem.
    """
    from vulnbench_dagster.cli.interactive.remedies import check_and_offer, print_checks, problems

    options, workspace = options or DoctorOptions(), Workspace()
    check = partial(workspace.doctor, **keywords(options))
    if can_ask():
        checks = check_and_offer(check, plain=options.plain)
    else:
        print_checks("Preflight", checks := check(), plain=options.plain)
    if not (options.condition or options.model or options.target):
        shown = {each.subject for each in checks}
        print()
        others = [each for each in workspace.survey_tools() if each.subject not in shown]
        print_checks("For other runs", others, plain=options.plain)
    return 1 if problems(checks) else 0
