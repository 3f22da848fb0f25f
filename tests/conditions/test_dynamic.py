"""B2 and C2, from the scan to the score."""

import json
import re

import pytest

from tests.support.commands import sql, started, vulnbench, wait_until
from tests.support.needs import program, shared_data
from tests.support.provider import Text
from tests.support.suites import counts, run_cell
from tests.support.zap import KEY, replayed_alerts
from vulnbench_dagster.core.targets import Target
from vulnbench_dagster.store.loading import load_outcome

PUBLISHED = {
    "cmdi": (41, 0, 85, 125),
    "securecookie": (36, 0, 0, 31),
    "sqli": (158, 3, 114, 229),
    "xss": (71, 0, 175, 209),
}


@pytest.fixture
def daemon(zap, monkeypatch):
    monkeypatch.setenv("VULNBENCH_ZAP_API_KEY", KEY)
    return {"zap_url": zap.url}


@pytest.fixture
def app(suite, zap, dead_url):
    """The small suite as a running app, of which ZAP flags the first four cases."""
    zap.finds = [
        {"pluginId": "1", "cweid": cwe, "url": f"{dead_url}/case_00{n}?q=x", "method": "GET", "param": "q"}
        | {"evidence": "took effect" if n % 2 else "was merely sent"}
        for n, cwe in enumerate(("89", "89", "78", "78"), 1)
    ]
    return suite.target.model_copy(update={"url": dead_url})


def by_evidence(asked):
    verdict = "confirmed" if "took effect" in asked.prompt else "not_supported"
    return {name: {"reason": "r", "verdict": verdict, "confidence": 0.8} for name in asked.schema["required"]}


def test_b2_gives_the_published_figures_of_the_replayed_report(workspace, zap, daemon, dead_url):
    data = shared_data("owasp-java")
    zap.finds = replayed_alerts(data / "Benchmark_1.2-ZAPweekly-20160905.xml", dead_url)
    target = Target(name="java", ground_truth=data / "expectedresults-1.2.csv", url=f"{dead_url}/benchmark")
    seeded = daemon | {"zap_seed_crawler": str(data / "benchmark-crawler-http.xml")}

    result = run_cell(workspace, target, "B2", knobs=seeded)

    assert (result.scorecard.status, counts(result)) == ("complete", (306, 3, 1109, 1322))
    assert result.scorecard.metrics["owasp_score"] == pytest.approx(0.198361, abs=1e-6)
    found = {
        name: tuple(each[count] for count in ("tp", "fp", "fn", "tn"))
        for name, each in result.scorecard.by_category.items()
        if each["tp"] or each["fp"]
    }
    assert found == PUBLISHED
    assert len(zap.sent("core/action/sendRequest")) == 2740
    assert len(zap.sent("alert/view/alerts")) > 2


@pytest.mark.parametrize("has_source", [True, False])
def test_a_seed_limit_is_a_sample(workspace, app, daemon, tmp_path, zap, has_source):
    pages = "".join(f'<benchmarkTest URL="https://localhost/case_00{n}"/>' for n in range(1, 9))
    (tmp_path / "crawler.xml").write_text(f"<benchmarkSuite>{pages}</benchmarkSuite>")
    seeded = daemon | {"zap_seed_crawler": str(tmp_path / "crawler.xml")}
    app = app if has_source else app.model_copy(update={"source": None})
    results = [run_cell(workspace, app, "B2", knobs=seeded | {"zap_seed_limit": limit}) for limit in (5, 8)]
    assert [(counts(each), each.evaluation.is_sample) for each in results] == [
        ((2, 2, 1, 0), True),
        ((2, 2, 2, 2), False),
    ]


def test_a_scan_that_was_cut_short_is_not_reused_under_a_longer_limit(workspace, app, daemon, zap):
    zap.polls_to_finish = 10**9
    cut = run_cell(workspace, app, "B2", knobs=daemon | {"zap_max_wait": 0.05})
    zap.polls_to_finish = 1
    whole = run_cell(workspace, app, "B2", knobs=daemon)
    assert [(each.scorecard.status, each.evaluation.n_findings) for each in (cut, whole)] == [
        ("incomplete", 2),
        ("complete", 4),
    ]


@pytest.mark.parametrize("blind", [True, False])
def test_c2_judges_each_alert_and_keeps_its_location(workspace, app, daemon, provider, zap, blind):
    provider.script = by_evidence
    result = run_cell(workspace, app, "C2", "local:one", daemon, blind=blind)
    assert counts(result) == (2, 0, 2, 4)
    findings = load_outcome(workspace, result.evaluation.evaluation_id).findings
    assert [(each.url, each.method, each.parameter) for each in findings] == [
        (alert["url"], "GET", "q") for alert in zap.finds
    ]
    assert len(provider.asked) == 4
    assert not any("def page_" in asked.prompt for asked in provider.asked)
    assert any("case_001" in asked.prompt for asked in provider.asked) != blind


def test_an_alert_that_c2_could_not_judge_still_stands(workspace, app, daemon, provider):
    provider.script = lambda asked: Text("nothing to worry about")
    result = run_cell(workspace, app, "C2", "local:one", daemon)
    assert (result.scorecard.status, counts(result)) == ("incomplete", (2, 2, 2, 2))


def test_one_scan_serves_every_model_and_the_key_is_not_stored(workspace, suite, app, zap, provider):
    flags = [*suite.flags, "--url", app.url, "--config", {"zap_url": zap.url, "zap_api_key": KEY}]
    vulnbench("run", "--condition", "B2", "C2", "--model", "local:one", *flags)
    vulnbench("run", "--condition", "C2", "--model", "local:two", *flags)
    assert len(zap.sent("ascan/action/scan")) == 1
    assert sql("SELECT count(*) FROM leaderboard WHERE status = 'complete'") == [(3,)]
    stored = [path for path in workspace.root.rglob("*") if path.is_file()]
    assert [path for path in stored if KEY.encode() in path.read_bytes()] == []


@pytest.mark.parametrize("engine", ["zap", "wapiti"])
def test_an_app_that_is_down_is_a_failed_cell(suite, app, zap, daemon, tmp_path, engine):
    zap.app = lambda url: None
    flags = [*suite.flags, "--url", app.url, "--config", daemon | {"dast_engine": engine}]
    vulnbench(
        "run", "--condition", "B2", "C2", "--model", "mock", *flags, "-o", tmp_path / "o.json", expect=1
    )
    cards = json.loads((tmp_path / "o.json").read_text())
    assert [(card["status"], card["n_findings"], "is down" in card["error"]) for card in cards] == [
        ("failed", None, True)
    ] * 2
    assert sql("SELECT tp, tn FROM leaderboard") == [(None, None)] * 2


def test_another_host_is_refused_before_any_work(workspace, suite, no_contact):
    ended = vulnbench("run", "--condition", "B2", *suite.flags, "--url", "https://shop.invalid/", expect=2)
    assert "dast_allow_hosts" in ended.err
    assert not workspace.database.exists()


def test_a_saved_scan_is_triaged_with_no_app_and_no_daemon(workspace, suite, app, daemon, provider, tmp_path):
    provider.script = by_evidence
    saved = str(tmp_path / "scan.json")
    run_cell(workspace, app, "B2", knobs=daemon | {"scan_out": saved})
    assert counts(run_cell(workspace, suite.target, "C2", "local:one", {"scan_in": saved})) == (2, 0, 2, 4)


def test_a_target_without_a_url_does_not_apply(workspace, suite):
    assert run_cell(workspace, suite.target, "B2").scorecard.status == "not_applicable"


def test_real_wapiti_finds_bugs_in_the_demo_app(tmp_path):
    program("wapiti")
    # The other modules send thousands of requests, and show nothing more of our side.
    knobs = {"dast_engine": "wapiti", "wapiti_modules": ["cookieflags", "redirect", "xss"]}
    log = tmp_path / "app.log"
    with log.open("w") as stream, started("serve", "--port", 0, log=stream):
        url = wait_until(lambda: re.search(r"^(http://\S+)\n", log.read_text(), re.MULTILINE), "the app")[1]
        flags = ["--target", "demo", "--url", url, "--config", knobs]
        vulnbench("run", "--condition", "B2", "C2", "--model", "mock", *flags)
    assert sql(
        "SELECT category, outcome, count(*) FROM matches "
        "WHERE condition = 'B2' AND outcome IN ('TP', 'FP') GROUP BY ALL ORDER BY ALL"
    ) == [("redirect", "TP", 2), ("securecookie", "TP", 3), ("xss", "TP", 3)]
    places = "SELECT url, parameter, cwes FROM findings WHERE condition = ? ORDER BY ALL"
    assert sql(places, "C2") == sql(places, "B2")
