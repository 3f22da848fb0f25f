import pytest

from tests.support.tools import Shop
from vulnbench_dagster.plumbing import secrets


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(secrets, "_known", {})
    return Shop(tmp_path)
