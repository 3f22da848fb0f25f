"""Chooses the program that scans."""

from vulnbench_dagster.core.errors import BadInput, NotApplicable
from vulnbench_dagster.scanners.base import ScanJob
from vulnbench_dagster.scanners.dast.knobs import DastKnobs
from vulnbench_dagster.scanners.dast.seeds import read_seeds
from vulnbench_dagster.scanners.dast.site import Site
from vulnbench_dagster.scanners.dast.wapiti import WapitiScan
from vulnbench_dagster.scanners.dast.zap import ZapScan


def engine_for(job: ScanJob[DastKnobs]) -> ZapScan | WapitiScan:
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
