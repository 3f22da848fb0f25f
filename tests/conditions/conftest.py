import pytest

from tests.conditions.ladder import Ladder


@pytest.fixture
def ladder(workspace, provider, suite):
    return Ladder(workspace, provider, suite)
