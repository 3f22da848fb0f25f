import pytest

from vulnbench_dagster.engine import code_outline
from vulnbench_dagster.engine.code_outline import kept_outline, outline_of


@pytest.mark.parametrize("damage", [None, b"", b"[1]", b'{"cut'])
def test_a_kept_outline_is_that_of_todays_source(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(code_outline, "_keeping", lambda: (tmp_path, "maker"))
    for source in (b"from a import b\nx = b(1)", b"from a import b\nx = b(2)"):
        assert kept_outline("module", source, "") == outline_of(source, "")
        if damage is not None:
            (tmp_path / "module.json").write_bytes(damage)
        assert kept_outline("module", source, "") == outline_of(source, "")
