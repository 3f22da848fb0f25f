"""What some tests need beyond the package. Without it they skip; `.ci/run` turns any skip into a failure."""

from pathlib import Path

import pytest

from vulnbench_dagster.plumbing.programs import find_program

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"


def shared_data(name):
    """A file or folder of the public labels and reports that are kept beside the checkout."""
    if not (DATA / name).exists():
        pytest.skip(f"needs the public data set ../shared/data/{name}")
    return DATA / name


def program(name):
    return find_program(name) or pytest.skip(f"needs the program {name} on PATH")
