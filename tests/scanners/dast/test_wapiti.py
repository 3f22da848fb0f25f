import pytest

from vulnbench_dagster.core.errors import BadInput, CellFailed
from vulnbench_dagster.scanners.dast import Dast


def test_an_app_that_is_down_fails(job, dead_url):
    with pytest.raises(CellFailed, match="is down"):
        Dast().setup(job(dead_url, dast_engine="wapiti"))


@pytest.mark.parametrize("module", ["log4shell", "ssrf", "all"])
def test_a_module_that_calls_a_third_party_is_refused(job, dead_url, module):
    with pytest.raises(BadInput, match="wapiti_modules"):
        job(dead_url, dast_engine="wapiti", wapiti_modules=[module])


def test_seeds_are_not_silently_ignored(job, dead_url):
    with pytest.raises(BadInput, match="cannot use zap_seed_crawler"):
        Dast().check(job(dead_url, dast_engine="wapiti", zap_seed_crawler="crawler.xml"))
