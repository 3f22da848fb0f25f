import subprocess

import pytest

from scripts.fetch_test_data import DataSet, fetch
from tests.support.repositories import commit_files


def test_it_takes_the_named_files_of_the_pinned_commit_or_nothing(tmp_path):
    origin, files = tmp_path / "origin", {"a/*/x.json": "apps", "b/one.csv": ""}
    pinned = commit_files(
        origin, {"a/shop/x.json": "old", "a/shop/y.json": "", "b/one.csv": "", "LICENSE": ""}
    )
    commit_files(origin, {"a/shop/x.json": "new"})
    with pytest.raises(subprocess.CalledProcessError):
        fetch(DataSet(str(origin), "0" * 40, files), tmp_path / "data/set")
    assert list((tmp_path / "data").iterdir()) == []
    fetch(DataSet(str(origin), pinned, files), folder := tmp_path / "data/set")
    taken = {
        path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()
    }
    assert taken == {"apps/shop/x.json": "old", "one.csv": "", "LICENSE": ""}
