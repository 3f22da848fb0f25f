import os
import sys

from vulnbench_dagster.cli.terminal import say

LOOPBACK = "127.0.0.1"


def command(*, port: int = 3000) -> None:
    """Start the Dagster UI and its daemon, on loopback. Ctrl-C stops them.

    Parameters
    ----------
    port
        Port of the UI.
    """
    from vulnbench_dagster.core.workspace import BUNDLED, Workspace
    from vulnbench_dagster.launcher import prepare_ui
    from vulnbench_dagster.plumbing.programs import search_path

    workspace = Workspace.current()
    home = prepare_ui(workspace)
    say(f"Starting the UI at http://{LOOPBACK}:{port}")
    location = ["--workspace", str(BUNDLED / "workspace.yaml"), "--host", LOOPBACK, "--port", str(port)]
    variables = {"DAGSTER_HOME": str(home), "VULNBENCH_WORKSPACE": str(workspace.root), "PATH": search_path()}
    os.chdir(workspace.root)
    # Dagster advises its own `dg dev` there, which users of this command do not need.
    python = [sys.executable, "-W", "ignore:Function `dev_command`"]
    os.execve(sys.executable, [*python, "-m", "dagster", "dev", *location], os.environ | variables)
