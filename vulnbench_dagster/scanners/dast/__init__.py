"""A dynamic scan of a running app, by ZAP or Wapiti."""

from vulnbench_dagster.core.errors import BadInput, NotApplicable
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.scanners.base import ScanJob, Scanner, Setup
from vulnbench_dagster.scanners.dast.knobs import DastKnobs
from vulnbench_dagster.scanners.dast.seeds import read_seeds
from vulnbench_dagster.scanners.dast.site import Site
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


def _engine(job: ScanJob[DastKnobs]) -> ZapScan | WapitiScan:
    """Checks the URL and the seeds, and contacts nothing."""
    knobs = job.knobs
    if not job.url:
        raise NotApplicable("The target has no URL.")
    site = Site.permitted(job.url, knobs.dast_allow_hosts)
    if not knobs.zap_seed_crawler:
        if knobs.zap_seed_limit:
            raise BadInput("zap_seed_limit needs zap_seed_crawler.")
        return WapitiScan(site, knobs) if knobs.dast_engine == "wapiti" else ZapScan(site, knobs, [])
    if knobs.dast_engine == "wapiti":
        raise BadInput("Wapiti crawls by itself and cannot use zap_seed_crawler.")
    return ZapScan(site, knobs, read_seeds(job.workspace.locate(knobs.zap_seed_crawler), site))
