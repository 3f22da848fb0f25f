import httpx2
import pytest
from flask import Blueprint

from tests.support.serving import serving
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.web.server import Server


@pytest.fixture(scope="module")
def url():
    pages = Blueprint("pages", __name__)
    pages.add_url_rule("/", "page", lambda: "served", methods=["GET", "POST"])
    with serving(pages) as url:
        yield httpx2.URL(url)


def post(url, **headers):
    return httpx2.post(url, headers=headers, trust_env=False)


def test_its_own_page_may_post(url):
    reply = post(url, origin=f"http://127.0.0.1:{url.port}")
    assert reply.text == "served"
    assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]


@pytest.mark.parametrize("origin", ["https://other.example", "http://127.0.0.1:1", "null"])
def test_no_other_page_may(url, origin):
    assert post(url, origin=origin).status_code == 403


def test_it_answers_only_under_its_own_name_and_path(url):
    assert post(url, host=f"other.example:{url.port}").status_code == 400
    assert post(url.copy_with(path="/")).status_code == 404


def test_a_port_that_cannot_be_had_is_bad_input(url):
    for port in (url.port, 70_000):
        with pytest.raises(BadInput, match=f"port {port}"):
            Server(Blueprint("pages", __name__), port)
