import pytest

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.scanners.dast.seeds import as_text, read_seeds
from vulnbench_dagster.scanners.dast.site import Site

SITE = Site.permitted("http://127.0.0.1:9/benchmark", [])


def crawler(tmp_path, inner, url="https://shop.invalid:8443/benchmark/T1"):
    path = tmp_path / "crawler.xml"
    test = f'<benchmarkTest URL="{url}">{inner}</benchmarkTest>'
    path.write_text(f"<benchmarkSuite>{test}</benchmarkSuite>", encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("inner", "request_line", "rest"),
    [
        ('<getparam name="a" value="b c&amp;"/>', "GET {}?a=b+c%26", "\r\n"),
        ('<cookie name="a" value="b c"/>', "POST {}", "Content-Length: 0\r\nCookie: a=b%20c\r\n\r\n"),
        ('<header name="A" value="b c"/>', "POST {}", "Content-Length: 0\r\nA: b c\r\n\r\n"),
        (
            '<formparam name="a" value="é"/><formparam name="a" value="2"/>',
            "POST {}",
            "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 12\r\n\r\na=%C3%A9&a=2",
        ),
    ],
)
def test_a_seed_goes_to_the_target_whatever_host_the_file_names(tmp_path, inner, request_line, rest):
    [seed] = read_seeds(crawler(tmp_path, inner), SITE)
    first = request_line.format("http://127.0.0.1:9/benchmark/T1")
    assert as_text(seed) == f"{first} HTTP/1.1\r\nHost: 127.0.0.1:9\r\n{rest}"


@pytest.mark.parametrize("path", ["/admin/T1", "/benchmark/../admin"])
def test_a_seed_outside_the_target_is_refused(tmp_path, path):
    with pytest.raises(BadInput, match="outside the target's URL"):
        read_seeds(crawler(tmp_path, "", f"https://localhost{path}"), SITE)


@pytest.mark.parametrize(
    ("inner", "cause"),
    [
        ('<header name="A" value="b&#10;C: d"/>', "control character"),
        ("<cookie/>", "lacks 'name'"),
        ("<", "line 1"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, inner, cause):
    with pytest.raises(BadInput, match=cause):
        read_seeds(crawler(tmp_path, inner), SITE)
