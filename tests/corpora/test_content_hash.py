import os

from vulnbench_dagster.corpora import tree


def test_a_settled_file_is_read_once_and_an_edit_that_keeps_its_time_is_seen(tmp_path, monkeypatch):
    (file := tmp_path / "app.py").write_text("a = 1\n")
    reads, read = [], tree.read_source
    monkeypatch.setattr(tree, "read_source", lambda *given: reads.append(1) or read(*given))
    fresh = {tree.content_hash(tmp_path, "app.py") for _ in range(2)}
    monkeypatch.setattr(tree, "_SETTLED_SECONDS", -1)
    assert {tree.content_hash(tmp_path, "app.py") for _ in range(2)} == fresh and len(reads) == 2 + 1

    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("a = 2\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tree.content_hash(tmp_path, "app.py") not in fresh
