"""The release that some goals are set against, run from this repository's history with today's libraries."""

import compileall
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE = "46522b2"


@contextmanager
def released() -> Iterator[dict[str, str]]:
    """The environment in which a Python process imports that release in place of this checkout."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["git", "-C", str(Path(__file__).parent.parent), "archive", RELEASE, "vulnbench_dagster"]
        archive = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        compileall.compile_dir(folder, quiet=1)
        yield {"PYTHONPATH": folder, "PYTHONSAFEPATH": "1"}
