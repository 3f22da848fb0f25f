import pytest

from tests.support.browser import browser_page
from tests.support.commands import vulnbench
from tests.support.made_up import made_up, make_app
from tests.support.pairs import BUG, FIX, declare_scanners, pairs_target, plain_fix
from tests.support.results import flagging
from tests.support.studies import ONE, REAL, reviewing, whole_study
from tests.support.suites import run_cell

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
    """The page and what it requests."""

    def open_report(*flags, **settings):
        vulnbench("report", "-o", tmp_path / "report.html", *flags)
        page, requests = browser.new_page(viewport={"width": 390, "height": 800}, **settings), []
        page.set_default_timeout(120_000)
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        return page, requests

    return open_report


def listed(page, column):
    return page.locator(f".mistake td:nth-child({column})").all_inner_texts()


def test_planted_markup_stays_text_and_nothing_is_fetched(workspace, suite, provider, opened):
    (suite.source / "case_002.py").write_text(f"def page_2():\n    pass  # {PLANTED}\n")
    suite.labels.write_text(suite.labels.read_text().replace("sqli", "<img src=planted.png>"))
    flagging(workspace, suite, PLANTED, [*REAL, 2], message=PLANTED)
    reviewing(workspace, suite.target, provider, ONE, [2], words=PLANTED)
    page, requests = opened(bypass_csp=True)  # so that only escaping protects it
    page.evaluate("document.querySelectorAll('.mistake').forEach(each => each.click())")
    page.wait_for_load_state("networkidle")

    assert requests == [page.url]
    assert page.evaluate("window.planted") is None
    assert page.locator("img, iframe, object, [src], [onerror], a:not([href^='#'])").count() == 0
    assert page.locator("script").count() == 2
    for place in ("blockquote.quote", "blockquote.reply", "mark", ".mistake td", "option"):
        assert any("<script>window.planted" in text for text in page.locator(place).all_inner_texts()), place
    assert "<img src=planted.png>" in page.locator(".heat thead").inner_text()

    page, _ = opened()
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'planted = 1'}))"
    )
    assert page.evaluate("window.planted") is None
    assert listed(page, 1)


def test_a_count_leads_to_the_code_the_finding_and_the_reply(workspace, suite, provider, opened):
    whole_study(workspace, suite, provider)
    page, _ = opened()
    assert page.locator("figure h3").all_inner_texts() == [
        "TPR against FPR",
        "Recall against precision",
        "Score against cost",
    ]
    row, told = page.locator(".leaderboard tr", has_text=ONE), page.locator(".explained")

    row.locator("[data-kind=FP]").click()
    page.locator(".mistake").click()
    assert told.locator("mark").inner_text().strip() == 'db.execute("fixed")'
    assert '"verdict": "confirmed"' in told.locator(".reply").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    row.locator("[data-kind=FN]").click()
    assert listed(page, 2) == ["CWE-89", "CWE-78"] * 6
    page.locator(".mistake").first.click()
    assert told.locator(".reply").inner_text() == '{"findings": []}'
    assert 'request.args["q"]' in told.locator(".code").inner_text()


def test_mistakes_filter_sort_and_stand_side_by_side(workspace, tmp_path, opened):
    for app in (make_app(tmp_path, name, 12) for name in ("one", "two")):
        made_up(workspace, app, "a", [1, 3, 5, 2], broken=[11])
        made_up(workspace, app, "b", [1, 7, 11])
    page, _ = opened(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 23, 29)"
    assert len(listed(page, 1)) == 14
    page.select_option("[name=target]", "two")
    page.select_option("[name=cwe]", "CWE-78")
    assert listed(page, 1) == ["case_003.py:2", "case_007.py:2", "case_011.py:2"]
    page.get_by_role("button", name="Detector").click()
    assert listed(page, 5) == ["a", "a", "b"]
    page.fill("[name=file]", "E_007")
    assert listed(page, 1) == ["case_007.py:2"]

    page.fill("[name=file]", "")
    page.select_option("[name=cwe]", "")
    page.select_option("[name=detector]", "a")
    page.select_option("[name=other]", "b")
    assert list(zip(listed(page, 5), listed(page, 6), strict=True)) == [
        ("false alarm", "right"),
        ("right", "missed"),
        ("right", "missed"),
        ("missed", "right"),
    ]
    assert page.locator("#pair tbody th").all_inner_texts() == ["a", "b"]

    page.set_viewport_size({"width": 700, "height": 1000})  # an upright A4 page, less its margins
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('table')].every(each => each.offsetWidth <= 700)")


def test_no_mistakes_means_no_code(workspace, suite, opened):
    flagging(workspace, suite, "tool", [2], message="a secret")
    page, _ = opened("--mistakes", 0)
    assert not any(text in page.content() for text in ("a secret", "db.execute", "case_002"))


def test_a_mistake_on_a_pair_shows_both_verdicts_and_the_fix(workspace, tmp_path, opened):
    declare_scanners(workspace, sink="db.execute")
    run_cell(workspace, pairs_target(tmp_path, plain_fix(tmp_path / "a")), "sink")
    page, _ = opened()
    page.locator(".mistake").click()
    told = page.locator(".explained").inner_text()
    assert "Vulnerable side right: flagged before the fix" in told
    assert "Fixed side wrong: still flagged after the fix" in told
    changed = [page.locator(f".diff {tag}").inner_text().strip() for tag in ("del", "mark")]
    assert changed == [f"-    return {BUG}", f"+    return {FIX}"]
