"""A dynamic scan of a running app, by ZAP or Wapiti."""

from typing import TYPE_CHECKING

from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.scanners.base import ScanJob, Scanner, Setup
from vulnbench_dagster.scanners.dast.knobs import DastKnobs

if TYPE_CHECKING:
    from vulnbench_dagster.scanners.dast.wapiti import WapitiScan
    from vulnbench_dagster.scanners.dast.zap import ZapScan


class Dast(Scanner[DastKnobs]):
    """Alerts from attacking the target's running app. B2 and every model's C2 share this one scan."""

    name = "dast"
    knobs = DastKnobs
    needs = "url"

    def check(self, job: ScanJob[DastKnobs]) -> None:
        _engine(job)

    def setup(self, job: ScanJob[DastKnobs]) -> Setup:
        return _engine(job).setup()

    def scan(self, job: ScanJob[DastKnobs]) -> tuple[Report, str]:
        if job.knobs.dast_engine == "wapiti":
            return _engine(job).run()
        # A daemon has one session, so two targets must take turns.
        with job.workspace.lock(f"zap-{fingerprint(job.knobs.zap_url)}"):
            return _engine(job).run()


def _engine(job: ScanJob[DastKnobs]) -> "ZapScan | WapitiScan":
    # Every command loads this module, and the HTTP clients are slow to import.
    from vulnbench_dagster.scanners.dast.engines import engine_for

    return engine_for(job)
