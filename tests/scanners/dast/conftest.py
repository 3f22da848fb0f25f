import pytest

from tests.scanners.dast.zap_stand_in import KEY, running_zap
from tests.support.needs import shared_data
from vulnbench_dagster.core.source import View
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.scanners.base import ScanJob
from vulnbench_dagster.scanners.dast.knobs import DastKnobs


@pytest.fixture
def zap(monkeypatch):
    monkeypatch.setattr("vulnbench_dagster.scanners.dast.zap.POLL_SECONDS", 0.01)
    with running_zap(shared_data("zap/openapi.yaml")) as stand_in:
        yield stand_in
    assert stand_in.violations == []


@pytest.fixture
def job(tmp_path, dead_url):
    def make(url, **knobs):
        chosen = DastKnobs.pick({"zap_url": dead_url, "zap_api_key": KEY} | knobs)
        return ScanJob(Workspace(tmp_path), chosen, View(tmp_path, ()), url)

    return make
