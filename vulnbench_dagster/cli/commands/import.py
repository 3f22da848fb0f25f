from pathlib import Path

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.render.terminal import finish


def command(bundle: Path, /) -> int:
    """Add the results of a bundle to this workspace. To import it again changes nothing.

    Parameters
    ----------
    bundle
        A file that `export --format bundle` wrote. For another tool's report, use `score`.
    """
    done = Workspace().import_bundle(bundle)
    filled = f" {done.filled} of those gained text." if done.filled else ""
    print(
        f"Added {len(done.added)} evaluation(s) and {done.scorecards} scorecard(s). "
        f"{done.known} evaluation(s) were here already.{filled}"
    )
    return finish(f"{cell}: the bundle's result is newer, and now stands for it." for cell in done.superseded)
