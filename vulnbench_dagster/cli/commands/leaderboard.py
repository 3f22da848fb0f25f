from dataclasses import dataclass, field

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import Output, keywords


@Parameter(name="*")
@dataclass(kw_only=True)
class LeaderboardOptions:
    target: list[str] = field(default_factory=list)
    """Only these targets. Several are also pooled."""
    condition: list[str] = field(default_factory=list)
    """Only the rows of these conditions or tools. They keep their ranks."""
    model: list[str] = field(default_factory=list)
    """Only the rows of these models."""
    policy: str | None = None
    """Score every result under this policy; by default the one that most results on a target have."""
    output: Output = None
    """Write every row here, as JSON."""
    plain: bool = False
    """No colour."""


def command(*, options: LeaderboardOptions | None = None) -> None:
    """Rank the stored results, on each target and pooled over targets. Makes no call."""
    from vulnbench_dagster.cli.render.standings import print_leaderboard

    options = options or LeaderboardOptions()
    print_leaderboard(Workspace().leaderboard(**keywords(options)), plain=options.plain)
