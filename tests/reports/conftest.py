import pytest

from tests.support.studies import SIZE
from tests.support.suites import make_suite


@pytest.fixture
def suite(tmp_path):
    return make_suite(tmp_path / "suite", SIZE)
