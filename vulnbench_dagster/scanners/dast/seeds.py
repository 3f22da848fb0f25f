"""The requests in an OWASP Benchmark crawler file, aimed at the target's own URL."""

from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, ParseError

import httpx2
from defusedxml.ElementTree import fromstring

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.scanners.dast.site import Site


def read_seeds(path: Path, site: Site) -> list[httpx2.Request]:
    """Only the path of each URL is taken from the file, so that it cannot send the scan to another host."""
    try:
        seeds = [_request(test, site) for test in fromstring(read_text(path)).iterfind("benchmarkTest")]
    except KeyError as error:
        raise BadInput(f"{path} is no Benchmark crawler file: an element lacks {error}.") from None
    except (ParseError, ValueError, httpx2.InvalidURL) as error:
        raise BadInput(f"{path} is no Benchmark crawler file: {error}.") from None
    if not seeds:
        raise BadInput(f"{path} is no Benchmark crawler file: it has no benchmarkTest element.")
    if stray := next((seed for seed in seeds if not site.holds(seed.url)), None):
        raise BadInput(f"{path} asks for {stray.url.path}, which is outside the target's URL, {site}.")
    return seeds


def as_text(request: httpx2.Request) -> str:
    """The request as ZAP takes it, with a whole URL in the first line."""
    headers = [f"{name.decode()}: {value.decode()}" for name, value in request.headers.raw]
    return "\r\n".join([f"{request.method} {request.url} HTTP/1.1", *headers, "", request.read().decode()])


def _request(test: Element, site: Site) -> httpx2.Request:
    query, form, headers, cookies = (
        [(child.attrib["name"], child.attrib["value"]) for child in test.iterfind(tag)]
        for tag in ("getparam", "formparam", "header", "cookie")
    )
    if cookies:
        headers.append(("Cookie", "; ".join(f"{name}={quote(value, safe='')}" for name, value in cookies)))
    if not all((name + value).isprintable() for name, value in headers):
        raise ValueError("a header holds a control character")
    if form:
        headers.append(("Content-Type", "application/x-www-form-urlencoded"))
    url = site.root.copy_with(raw_path=httpx2.URL(test.attrib["URL"]).raw_path)
    # As the Benchmark's own crawler does: its cookie and header cases act only on a POST.
    return httpx2.Request(
        "GET" if query else "POST",
        url.copy_merge_params(tuple(query)) if query else url,
        headers=headers,
        content=str(httpx2.QueryParams(tuple(form))),
    )
