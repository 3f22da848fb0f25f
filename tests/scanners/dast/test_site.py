import httpx2
import pytest

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.scanners.dast import Dast
from vulnbench_dagster.scanners.dast.site import Site


@pytest.mark.parametrize("engine", ["zap", "wapiti"])
@pytest.mark.parametrize("step", ["check", "setup", "scan"])
def test_another_host_is_refused_before_any_contact(job, no_contact, engine, step):
    refused = job("https://shop.invalid/", dast_engine=engine, dast_allow_hosts=["other.invalid"])
    with pytest.raises(BadInput, match=r'not loopback.*"dast_allow_hosts": \["shop.invalid"\]'):
        getattr(Dast(), step)(refused)


def test_the_opt_in_names_the_host(job, no_contact):
    assert (
        str(Site.permitted("https://Shop.invalid:8443/a", ["SHOP.invalid"])) == "https://shop.invalid:8443/a/"
    )


@pytest.mark.parametrize("host", ["localhost.invalid", "127.0.0.1.invalid", "192.0.2.1", "[2001:db8::1]"])
def test_a_name_that_only_looks_local_is_not_loopback(no_contact, host):
    with pytest.raises(BadInput, match="not loopback"):
        Site.permitted(f"http://{host}/", [])


@pytest.mark.parametrize(
    "url",
    [
        "localhost:8080",
        "ftp://localhost/",
        "http://",
        "http://localhost@shop.invalid/",
        "http://localhost:99999",
        "http://localhost/?a=1",
    ],
)
def test_an_unusable_url_is_refused(no_contact, url):
    with pytest.raises(BadInput, match="must be http"):
        Site.permitted(url, ["shop.invalid"])


@pytest.mark.parametrize(
    ("url", "root"),
    [
        ("http://127.0.0.1:3000", "http://127.0.0.1:3000/"),
        ("http://LOCALHOST:3000/#/search", "http://localhost:3000/"),
        ("https://[::1]:8443/benchmark", "https://[::1]:8443/benchmark/"),
    ],
)
def test_loopback_needs_no_opt_in(no_contact, url, root):
    assert str(Site.permitted(url, [])) == root


def test_a_site_holds_only_what_is_under_its_url():
    site = Site.permitted("http://localhost:80/shop", [])
    inside = ["http://localhost/shop", "http://localhost:80/shop/a?b=c"]
    outside = ["http://localhost/shop-admin", "http://localhost:8080/shop/", "http://localhost/shop/../a"]
    assert [site.holds(httpx2.URL(url)) for url in inside + outside] == [True, True, False, False, False]
