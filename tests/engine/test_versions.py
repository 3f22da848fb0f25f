"""A version changes with behaviour, and with nothing else. Each test edits a copy of the package."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.needs import ROOT

PRINT_VERSIONS = """
import json
from pathlib import Path
from vulnbench_dagster.conditions import conditions
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine import versions
from vulnbench_dagster.scoring.families import families

workspace = Workspace(Path("none"))
known = conditions(workspace)
found = {name: versions.condition_version(workspace, each) for name, each in known.items()}
scanners = {each.scanner for each in known.values() if each.scanner}
found |= {each.name: versions.scanner_version(workspace, each) for each in scanners}
found |= {name: versions.scoring_version(each) for name, each in families().items()}
found |= {"blinding": versions.blinding_version(), "readers": versions.readers_version(workspace)}
print(json.dumps(found))
"""


def versions_in(folder):
    return json.loads(subprocess.check_output([sys.executable, "-c", PRINT_VERSIONS], cwd=folder))


@pytest.fixture(scope="module")
def before():
    return versions_in(ROOT)


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(ROOT / "vulnbench_dagster", tmp_path / "vulnbench_dagster")


def changed(before, package):
    return {name for name, version in versions_in(package.parent).items() if version != before[name]}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_comments_docstrings_and_a_moved_file_change_nothing(before, package):
    for path in package.rglob("*.py"):
        text = path.read_text().replace("steps.listing import", "steps.moved import")
        path.write_text(f"# A comment.\n\n{text}\n# Another.\n")
    (package / "conditions/steps/listing.py").rename(package / "conditions/steps/moved.py")
    edit(package / "conditions/steps/moved.py", "fenced as data.", "in a fence.")
    edit(package / "conditions/b3_model.py", "The model baseline", "Another description")
    assert changed(before, package) == set()


def test_a_prompt_helper_changes_the_conditions_that_use_it(before, package):
    edit(package / "llm/prompts.py", "<<<{label}", "<<< {label}")
    found = changed(before, package)
    assert {"B3", "C1", "A1"} <= found
    assert not found & {"B1", "semgrep", "blinding", "readers"}


def test_a_prompt_file_changes_the_conditions_that_name_it(before, package):
    edit(package / "conditions/steps/review_cwe.txt", "Any CWE", "Every CWE")
    found = changed(before, package)
    assert {"B3", "A8"} <= found and not found & {"B1", "C1"}


def test_a_scoring_helper_changes_scorecards_and_no_detector(before, package):
    with (package / "scoring/metrics.py").open("a") as file:
        file.write("metrics_of = lambda *arguments, **options: {}\n")
    found = changed(before, package)
    assert {"owasp", "located"} <= found and not found & {"B1", "B3", "semgrep"}


def test_the_docstring_of_a_reply_is_part_of_the_prompt(before, package):
    edit(
        package / "conditions/steps/triage.py",
        "class Judgement(Reply):",
        'class Judgement(Reply):\n    "Be strict."',
    )
    found = changed(before, package)
    assert "C1" in found and "B3" not in found
