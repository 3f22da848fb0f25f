import shutil

import pytest

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.corpora.naming import describe_target
from vulnbench_dagster.corpora.targets import find_target, remember


def test_the_same_labels_are_one_target_wherever_they_are_kept(workspace, suite, tmp_path):
    remember(workspace, describe_target(workspace, suite.labels, source=suite.source))
    again = describe_target(workspace, shutil.copy(suite.labels, tmp_path / "copy.csv"))
    assert (again.name, again.source) == ("suite", suite.source)


def test_other_labels_in_the_same_folder_are_another_target(workspace, suite):
    remember(workspace, describe_target(workspace, suite.labels))
    (other := suite.labels.with_name("other.csv")).write_text("T1,xss,true,79\n")
    assert describe_target(workspace, other).name.startswith("suite-")


@pytest.mark.parametrize("name", ["a|b", "../x", "demo"])
def test_a_name_that_cannot_be_used_is_refused(workspace, suite, name):
    with pytest.raises(BadInput, match="name"):
        describe_target(workspace, suite.labels, name)


def test_a_declared_target_has_paths_from_the_workspace(workspace):
    workspace.partitions.mkdir()
    (workspace.partitions / "targets.toml").write_text('[shop]\nground_truth = "a/labels.csv"\n[demo]\n')
    assert find_target(workspace, "shop").ground_truth == workspace.root / "a/labels.csv"
    assert find_target(workspace, "demo").ground_truth.exists()
