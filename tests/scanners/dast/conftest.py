import pytest

from tests.support.zap import KEY
from vulnbench_dagster.core.source import View
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.scanners.base import ScanJob
from vulnbench_dagster.scanners.dast.knobs import DastKnobs


@pytest.fixture
def job(tmp_path, dead_url):
    def make(url, **knobs):
        chosen = DastKnobs.pick({"zap_url": dead_url, "zap_api_key": KEY} | knobs)
        return ScanJob(Workspace(tmp_path), chosen, View(tmp_path, ()), url)

    return make
