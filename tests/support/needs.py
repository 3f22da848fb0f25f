"""What some tests need beyond the package. Without it they skip; `.ci/run` turns any skip into a failure."""

from pathlib import Path

import pytest

from vulnbench_dagster.plumbing.programs import find_program

ROOT = Path(__file__).parents[2]
DATA = (ROOT.parent / "shared" / "data", ROOT / ".test-data")
# Reports of our own runs on public code. No repository holds them, so they cannot be fetched.
_NOT_PUBLISHED = ("owasp-java/semgrep-1.190.json", "litmus/slither-0.11.6.json")


def shared_data(name):
    """A file or folder of the public labels and reports."""
    if found := next((folder / name for folder in DATA if (folder / name).exists()), None):
        return found
    way = "no public repository holds it" if name in _NOT_PUBLISHED else "`make test-data` fetches it"
    return pytest.skip(f"needs the data set {name}: {way}")


def program(name):
    return find_program(name) or pytest.skip(f"needs the program {name} on PATH")
