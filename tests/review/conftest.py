import pytest

from tests.support.reviews import App


@pytest.fixture
def app(tmp_path):
    return App.declared(tmp_path)
