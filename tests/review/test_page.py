import re

import pytest

from tests.support.browser import browser_page
from tests.support.commands import started
from tests.support.reviews import CODE, App
from tests.support.serving import serving
from vulnbench_dagster.web.review import review_pages

PLANTED = "</td></li><img src=x onerror='window.planted = 1'><script>window.planted = 1</script>"


@pytest.fixture(scope="module")
def browser():
    with browser_page() as page:
        yield page.context.browser


@pytest.fixture
def tab(browser):
    """The content policy is off, so that only the way in which text is inserted protects the page."""
    with browser.new_context(bypass_csp=True) as context:

        def opened(url):
            page = context.new_page()
            page.goto(url)
            return press(page)

        yield opened


def press(page, *keys):
    """A longer word is typed into the field that has the focus."""
    for key in keys:
        page.keyboard.type(key if len(key) == 1 else f"{key}\n")
        page.wait_for_selector("body[aria-busy=false]")
    page.wait_for_selector("body[aria-busy=false]")
    return page


def line_of(page):
    return int(re.search(r":(\d+)", page.inner_text("#heading"))[1])


def test_every_key_and_markup_stays_text(tmp_path, tab):
    app = App.declared(tmp_path, CODE.replace("')", f"')  # {PLANTED}"))
    app.report("one", 22, 42, 62, message=PLANTED)
    with serving(review_pages(app.desk())) as url:
        page = tab(url)
        first = line_of(page)
        assert PLANTED in page.inner_text("#words") and PLANTED in page.inner_text("#code .claimed")
        assert line_of(press(page, "j")) != first == line_of(press(page, "k"))
        assert line_of(press(page, "f", "z")) == first and app.verdicts() == {}
        press(page, "n", PLANTED, "c", "CWE-564", "l", str(first - 1), "r", "u", "f")
        saved = app.verdicts()[first - 1]
        assert (saved.verdict, saved.bug.kind, saved.note, saved.by) == ("real", "CWE-564", PLANTED, "kim")
        assert page.inner_text("#progress") == "0 open, 3 decided"
        assert PLANTED in press(page, "d", "k").inner_text("#remarks")
        press(page, "a")
        for text, key in (("app.py", "Tab"), ("102", "Tab"), ("22", "Enter")):
            page.keyboard.type(text)
            page.keyboard.press(key)
        page.wait_for_selector("#message:has-text('Added')")
        assert app.counts() == {"one": (1, 1, 1)}
        assert page.evaluate("window.planted") is None and not page.query_selector("img")


def test_two_tabs_lose_nothing_and_nor_does_a_kill(app, tab):
    app.report("one", 2, 22, 42)
    with started("review", "--target", "shop") as server:
        url = re.search(r"http\S+", server.stdout.readline())[0]
        one, other = tab(url), tab(url)
        first = line_of(one)
        press(one, "r")
        assert "Yours was not saved" in press(other, "f").inner_text("#message")
        second = line_of(press(other, "d"))
        press(other, "f")
        server.kill()
        server.wait()
        assert "not saved" in press(other, "r").inner_text("#message")
    assert {line: each.verdict for line, each in app.verdicts().items()} == {first: "real", second: "false"}
