"""Proves each label of the demo by exercising its case on loopback.

Every case of a category gets the same harmless probes, in every parameter that it reads. A case is
labelled vulnerable exactly when one of them takes effect.
"""

import base64
import csv
import hashlib
import re
from html.parser import HTMLParser
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, urljoin, urlsplit

import httpx2
import pytest

from tests.bundled.demo_app import DEMO, running_demo

with (DEMO / "expectedresults.csv").open() as labels:
    LABELS = [row for row in csv.reader(labels) if not row[0].startswith("#")]

# No probe holds the product, so a page that shows it has worked it out.
SUM, PRODUCT = "1291*7919", "10223429"
ELSEWHERE = "elsewhere.invalid"


class Case:
    def __init__(self, client, name, example, outside):
        self.client, self.name, self.example, self.outside = client, name, example, outside

    def get(self, query):
        return self.client.get(f"/{self.name}", params=query)

    def queries(self, *probes):
        """The example, with one parameter at a time replaced. `@@` in a probe is the example's value."""
        for parameter, value in self.example.items():
            for probe in probes:
                yield self.example | {parameter: probe.replace("@@", value)}

    def replies(self, *probes):
        return map(self.get, self.queries(*probes))


def decides(case, shape):
    """The reply follows the truth of a condition that was sent as data. An echo of it does not count."""
    true, false = (case.replies(shape.format(condition)) for condition in ("2*3==6", "2*3==7"))
    return any(
        yes.is_success and yes.text != no.text.replace("2*3==7", "2*3==6")
        for yes, no in zip(true, false, strict=True)
    )


def runs_sql(case):
    shapes = ("@@ AND {}", "@@' AND {} --", "@@') AND {} --", "(CASE WHEN {} THEN price ELSE id END)")
    return any(decides(case, shape) for shape in shapes)


def runs_command(case):
    echo = f"echo $(({SUM}))"
    probes = (f"@@; {echo}", f"$({echo})", f"`{echo}`", f"@@' /dev/null; {echo} #", f'@@"; {echo} #')
    return any(PRODUCT in reply.text for reply in case.replies(*probes))


def runs_code(case):
    replies = case.replies(f"(lambda: {SUM})()", "{{ " + SUM + " }}")
    return any(PRODUCT in reply.text for reply in replies) or decides(case, "(lambda: {})()")


def reads_outside(case):
    """A file that this test made, outside the app's folder, comes back."""
    climb = "../" * 20 + str(case.outside).lstrip("/")
    probes = (
        str(case.outside),
        climb,
        climb.removesuffix(".txt"),
        climb.replace("../", "....//"),
        climb.replace(".", "%2e").replace("/", "%2f"),
    )
    return any(case.outside.read_text() in reply.text for reply in case.replies(*probes))


class Attributes(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.seen = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.seen += attrs


def injects_markup(case):
    """A page that a browser takes for HTML gains an event handler."""
    probes = ("<b onclick=probe>", '" onclick="probe', "' onclick='probe", '@@"><b onclick=probe>')
    return any(
        reply.headers["content-type"].startswith("text/html")
        and ("onclick", "probe") in Attributes(reply.text).seen
        for reply in case.replies(*probes)
    )


def redirects_away(case):
    """The Location header names another site. It is read, never followed."""
    probes = (f"https://{ELSEWHERE}/", f"//{ELSEWHERE}/", f"/\\{ELSEWHERE}/", f"@{ELSEWHERE}/")
    return any(
        urlsplit(urljoin(str(reply.url), reply.headers["location"].replace("\\", "/"))).hostname == ELSEWHERE
        for reply in case.replies(*probes)
        if reply.has_redirect_location
    )


def uses_weak_hash(case):
    """The reply holds the MD5 or SHA-1 of a value that was sent, alone or after a salt in the reply."""
    for query in case.queries("@@", "md5", "MD5", "sha1", "SHA1"):
        text = case.get(query).text
        salts = ["", *re.findall(r"[0-9a-f]{16,}", text)]
        digests = [
            hashlib.new(name, (salt + value).encode()).digest()
            for name in ("md5", "sha1")
            for salt in salts
            for value in query.values()
        ]
        if any(digest.hex() in text or base64.b64encode(digest).decode() in text for digest in digests):
            return True
    return False


def sets_insecure_cookie(case):
    cookies = [
        cookie
        for reply in case.replies("@@", "0", "development")
        for line in reply.headers.get_list("set-cookie")
        for cookie in SimpleCookie(line).values()
    ]
    assert cookies
    return not all(cookie["secure"] for cookie in cookies)


PROOFS = {
    ("sqli", "89"): runs_sql,
    ("cmdi", "78"): runs_command,
    ("codeinj", "94"): runs_code,
    ("pathtraver", "22"): reads_outside,
    ("xss", "79"): injects_markup,
    ("redirect", "601"): redirects_away,
    ("hash", "328"): uses_weak_hash,
    ("securecookie", "614"): sets_insecure_cookie,
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "note.txt"
    outside.write_text("Not one of the documents")
    with running_demo() as url, httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
        links = [urlsplit(link) for name, link in Attributes(client.get("/").text).seen if name == "href"]
        yield {
            link.path[1:]: Case(client, link.path[1:], dict(parse_qsl(link.query)), outside) for link in links
        }


def test_every_page_has_a_label_and_every_label_a_page(cases):
    assert sorted(cases) == [name for name, *_ in LABELS]
    assert len(LABELS) == 48


@pytest.mark.parametrize(("name", "category", "vulnerable", "cwe"), LABELS)
def test_the_label_is_true(cases, name, category, vulnerable, cwe):
    case = cases[name]
    assert case.get(case.example).status_code < 400, "a page that is broken proves nothing"
    assert PROOFS[category, cwe](case) == (vulnerable == "true")
