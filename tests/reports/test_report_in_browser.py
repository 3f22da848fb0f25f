import pytest

from tests.support.browser import browser_page
from tests.support.commands import vulnbench
from tests.support.results import flagging
from tests.support.studies import ONE, REAL, reviewing, whole_study

PLANTED = (
    "\"'></pre></blockquote></style></svg><script>window.planted = 1</script>"
    "<img src='planted.png' onerror='window.planted = 1'>"
)


@pytest.fixture(scope="module")
def browser():
    with browser_page() as page:
        yield page.context.browser


@pytest.fixture
def opened(browser, tmp_path):
    """The page and what it requests. Its content policy is off, so that only escaping protects it."""
    with browser.new_context(bypass_csp=True, viewport={"width": 390, "height": 800}) as context:

        def open_report(*flags):
            vulnbench("report", "-o", tmp_path / "report.html", *flags)
            page, requests = context.new_page(), []
            page.set_default_timeout(120_000)
            page.on("request", lambda request: requests.append(request.url))
            page.goto((tmp_path / "report.html").as_uri())
            return page, requests

        yield open_report


def test_planted_markup_stays_text_and_nothing_is_fetched(workspace, suite, provider, opened):
    (suite.source / "case_002.py").write_text(f"def page_2():\n    pass  # {PLANTED}\n")
    suite.labels.write_text(suite.labels.read_text().replace("sqli", "<img src=planted.png>"))
    flagging(workspace, suite, "tool", [*REAL, 2], message=PLANTED)
    reviewing(workspace, suite.target, provider, ONE, [2], words=PLANTED)
    page, requests = opened()
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.wait_for_load_state("networkidle")

    assert requests == [page.url]
    assert page.evaluate("window.planted") is None
    assert page.locator("script, img, iframe, object, [src], [onerror], a:not([href^='#'])").count() == 0
    for place in ("blockquote:not(.reply)", "blockquote.reply", "mark"):
        assert any("<script>window.planted" in text for text in page.locator(place).all_inner_texts()), place
    assert "<img src=planted.png>" in page.locator(".heat thead").inner_text()
    assert "default-src 'none'" in page.locator("[http-equiv]").get_attribute("content")


def test_a_count_leads_to_the_code_the_finding_and_the_reply(workspace, suite, provider, opened):
    whole_study(workspace, suite, provider)
    page, _ = opened()
    assert page.locator("figure h3").all_inner_texts() == [
        "TPR against FPR",
        "Recall against precision",
        "Score against cost",
        "Score across releases",
    ]
    row = page.locator(".leaderboard tr", has_text=ONE)

    row.locator("a[href^='#FP']").click()
    alarm = page.locator(".list:target .mistake")
    alarm.locator("summary").click()
    assert alarm.locator("mark").inner_text().strip() == 'db.execute("fixed")'
    assert "CWE-89" in alarm.inner_text()
    assert '"verdict": "confirmed"' in alarm.locator(".reply").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    row.locator("a[href^='#FN']").click()
    misses = page.locator(".list:target .mistake")
    assert misses.count() == 12
    misses.first.locator("summary").click()
    assert misses.first.locator(".reply").inner_text() == '{"findings": []}'
    misses.first.locator("a").click()
    assert 'request.args["q"]' in page.locator("aside:target").inner_text()


def test_no_mistakes_means_no_code(workspace, suite, opened):
    flagging(workspace, suite, "tool", [2])
    page, _ = opened("--mistakes", 0)
    assert page.locator(".mistake, .code").count() == 0
    assert "20 more are left out" in page.content()
