import re

import pytest

from tests.support.contracts import truth_of
from tests.support.imports import realvuln_entry, realvuln_labels, saved
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.corpora.apps import apps_in


def write(folder, *entries):
    return saved(folder / "ground-truth.json", realvuln_labels(*entries))


def test_a_bug_and_a_decoy_from_the_file_or_its_folder(tmp_path):
    bug = realvuln_entry(file=".\\a\\x.py", cwes=(564, 89), primary_cwe="CWE-89")
    truth = truth_of(write(tmp_path, bug, realvuln_entry("v2", real=False, location=None)))
    assert [(each.vulnerable, each.file, each.line, each.end_line, each.cwes) for each in truth.labels] == [
        (True, "a/x.py", 20, 22, (89, 564)),
        (False, "a/x.py", None, None, (89,)),
    ]
    assert truth_of(tmp_path).hash == truth.hash


def test_the_fields_of_newer_files(tmp_path):
    entry = realvuln_entry(scoring="non_scoring", acceptable_locations=[{"file": "./b.py", "start_line": 3}])
    [label] = truth_of(write(tmp_path, entry)).labels
    assert label.details == {"non_scoring": True, "also_at": [{"file": "b.py", "line": 3, "end_line": None}]}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (realvuln_entry("v2", real="perhaps"), "entry 2 (v2): is_vulnerable"),
        (realvuln_entry("v2", lines=(9, 3)), "ends on line 3, before it starts"),
        (realvuln_entry("v2", primary_cwe=None, acceptable_cwes=[]), "entry 2 (v2): it names no CWE"),
        (realvuln_entry("v2", scoring="half"), "entry 2 (v2): scoring"),
        (realvuln_entry(real=False), "2 labels with the id 'v1'"),
    ],
)
def test_a_bad_entry_is_named(tmp_path, entry, cause):
    with pytest.raises(BadInput, match=re.escape(cause)):
        truth_of(write(tmp_path, realvuln_entry(), entry))


def test_a_folder_of_apps_whose_names_may_be_shortened(tmp_path):
    for app in ("realvuln-one", "realvuln-two"):
        write(tmp_path / app)
    assert [app.name for app in apps_in(Workspace(tmp_path), tmp_path)] == ["realvuln-one", "realvuln-two"]
    assert [app.name for app in apps_in(Workspace(tmp_path), tmp_path, ["two"])] == ["realvuln-two"]
