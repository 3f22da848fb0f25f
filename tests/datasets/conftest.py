import pytest

from tests.support.audit_sites import serve


@pytest.fixture
def site():
    with serve() as running:
        yield running
