from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.render.removal import conclude, consent
from vulnbench_dagster.cli.render.terminal import Lines, finish


def command(*, yes: bool = False) -> int:
    """Free the space that nothing needs. No result and no model call is touched.

    It first shows what would go.

    Parameters
    ----------
    yes
        Do not ask.
    """
    removal = Workspace(progress=Lines()).prune(yes=consent(yes))
    return conclude(removal.is_done) if removal.items else finish(["There is nothing to prune."])
