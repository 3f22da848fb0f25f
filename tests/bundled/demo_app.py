"""Start the bundled demo app for a test."""

import select
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import vulnbench_dagster

DEMO = Path(vulnbench_dagster.__file__).parent / "bundled" / "demo"
START_SECONDS = 60


@contextmanager
def running_demo() -> Iterator[str]:
    """Serve the demo on a free loopback port and yield its base URL, without a trailing slash."""
    command = [sys.executable, DEMO / "source" / "app.py", "--port", "0"]
    # The request log goes to a file: an unread pipe would fill up and block the app.
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, text=True
        ) as app,
    ):
        try:
            ready, _, _ = select.select([app.stdout], [], [], START_SECONDS)
            url = app.stdout.readline().strip() if ready else ""
            if not url:
                log.seek(0)
                raise RuntimeError(f"The demo app did not start:\n{log.read()}")
            yield url
        finally:
            app.terminate()
            try:
                app.wait(timeout=10)
            except subprocess.TimeoutExpired:
                app.kill()
