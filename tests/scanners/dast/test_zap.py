import re
import threading

import pytest

from tests.support.zap import Refusal
from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.importers import parse_report
from vulnbench_dagster.importers.base import WHOLE_RUN, Document
from vulnbench_dagster.scanners.dast import Dast

OK, NOT_FOUND = "HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 404 Not Found\r\n\r\n"


@pytest.fixture
def app(dead_url):
    return f"{dead_url}/shop/"


@pytest.fixture
def scan(job, zap, app):
    return lambda **knobs: Dast().scan(job(app, **{"zap_url": zap.url} | knobs))[0]


@pytest.fixture
def seeds(tmp_path):
    tests = "".join(f'<benchmarkTest URL="https://localhost:8443/shop/{page}"/>' for page in "abc")
    (tmp_path / "crawler.xml").write_text(f"<benchmarkSuite>{tests}</benchmarkSuite>")
    return "crawler.xml"


def alerts(app, count):
    return [{"pluginId": "40018", "cweid": "89", "url": f"{app}{n}"} for n in range(count)]


def test_it_spiders_and_attacks_only_the_target(scan, zap, app):
    zap.finds = alerts(app, 2) + alerts(app.replace("shop", "shop-admin"), 1)
    zap.polls_to_finish = 3
    report = scan()
    assert [finding.url for finding in report.findings] == [f"{app}0", f"{app}1"]
    assert (report.version, report.problems) == ("2.16.1", [])
    assert zap.sent("spider/action/scan") == [{"url": app, "recurse": "true", "subtreeOnly": "true"}]
    assert zap.sent("ascan/action/scan") == [{"url": app, "recurse": "true", "scanPolicyName": "vulnbench"}]


def test_the_raw_output_can_be_imported_again(job, zap, app):
    zap.finds = alerts(app, 2)
    report, raw = Dast().scan(job(app, zap_url=zap.url))
    assert parse_report(Document("raw", raw)) == report


@pytest.mark.parametrize("count", [0, 4, 5, 6, 9, 10, 11])
def test_paging_loses_and_repeats_no_alert(scan, zap, app, monkeypatch, count):
    monkeypatch.setattr("vulnbench_dagster.scanners.dast.zap.PAGE_SIZE", 5)
    zap.finds = alerts(app, count)
    assert sorted(finding.url for finding in scan().findings) == sorted(alert["url"] for alert in zap.finds)


def test_an_earlier_scan_leaves_nothing_behind(scan, zap, app):
    zap.alerts, zap.policies["vulnbench"] = alerts(app, 3), ["40018"]
    assert scan().findings == []
    assert (zap.disabled_in_scan, zap.policies) == (["40026"], {"Default Policy": []})


@pytest.mark.parametrize("polls", [1, 10**9], ids=["finished", "out of time"])
def test_cookies_and_headers_are_attacked_with_no_cap_and_the_options_are_put_back(scan, zap, polls):
    zap.options |= {"MaxAlertsPerRule": "20", "maxAlertsPerRule": "10"}
    before, zap.polls_to_finish = dict(zap.options), polls
    scan(zap_max_wait=1.5 if polls > 1 else 60)
    assert zap.options_in_scan == {
        "TargetParamsInjectable": "47",
        "ScanHeadersAllRequests": "true",
        "MaxAlertsPerRule": "0",
        "maxAlertsPerRule": "0",
    }
    assert zap.options == before


def test_the_knobs_reach_zap(scan, zap):
    scan(zap_recurse=False, zap_disable_scanners=[40012, "90020", "1"])
    assert zap.sent("ascan/action/scan")[0]["recurse"] == "false"
    assert zap.disabled_in_scan == ["40012", "90020"]


def test_seeds_replace_the_spider(scan, zap, app, seeds):
    zap.app = lambda url: NOT_FOUND if url == app else OK
    assert scan(zap_seed_crawler=seeds, zap_seed_limit=2).problems == []
    assert [sent["request"].split()[1] for sent in zap.sent("core/action/sendRequest")] == [
        f"{app}a",
        f"{app}b",
    ]
    assert zap.sent("spider/action/scan") == []


def test_a_seed_that_is_not_served_is_a_failed_unit(scan, zap, app, seeds):
    zap.app = lambda url: {f"{app}a": NOT_FOUND, f"{app}c": None}.get(url, OK)
    problems = scan(zap_seed_crawler=seeds).problems
    assert [(unit.unit, unit.status) for unit in problems] == [(f"{app}a", "failed"), (f"{app}c", "failed")]


def test_an_app_that_serves_no_seed_fails(scan, zap, seeds):
    zap.app = lambda url: NOT_FOUND
    with pytest.raises(CellFailed, match="serves no page"):
        scan(zap_seed_crawler=seeds)


def test_a_scan_past_its_time_is_stopped_and_keeps_its_alerts(scan, zap, app):
    zap.finds, zap.polls_to_finish = alerts(app, 4), 10**9
    report = scan(zap_max_wait=0.05)
    assert len(report.findings) == 2
    assert [(unit.unit, unit.status) for unit in report.problems] == [(WHOLE_RUN, "truncated")]
    assert zap.sent("ascan/action/stop") == [{"scanId": "1"}]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (None, "is down: .*Connection refused"),
        ("HTTP/1.1 502 Bad Gateway\r\n\r\n", "is down: it answers HTTP 502"),
        ("", "is down: ZAP got no response"),
        ("HTTP/1.0 0\r\n\r\n", "is down: ZAP got no response"),
        (NOT_FOUND, "nothing to crawl"),
        ("HTTP/1.1 302 Found\r\nLocation: /login\r\n\r\n", "redirects to /login"),
    ],
)
def test_an_app_that_cannot_be_scanned_fails(scan, zap, header, cause):
    zap.app = lambda url: header
    with pytest.raises(CellFailed, match=cause):
        scan()
    assert zap.sent("ascan/action/scan") == []


def test_redirects_to_another_origin_are_excluded_from_the_attack(scan, zap, app, dead_url):
    scan()
    [excluded] = zap.sent("ascan/action/excludeFromScan")
    urls = [dead_url, f"{app}a?b=c", f"{dead_url}0/", f"{dead_url}@shop.invalid/", f"//shop.invalid/{app}"]
    assert [bool(re.fullmatch(excluded["regex"], url)) for url in urls] == [False, False, True, True, True]


def test_a_scan_that_zap_itself_ended_early_is_not_whole(scan, zap, app):
    zap.finds, zap.scans[0]["progress"] = alerts(app, 2), "37"
    report = scan()
    assert len(report.findings) == 2
    assert [(unit.status, unit.reason) for unit in report.problems] == [
        ("truncated", "ZAP's scan ended at 37%.")
    ]


@pytest.mark.parametrize(("change", "cause"), [({"reqCount": "0"}, "sent no attack"), ({"id": "2"}, "lost")])
def test_a_scan_that_attacked_nothing_fails(scan, zap, change, cause):
    zap.scans[0] |= change
    with pytest.raises(CellFailed, match=cause):
        scan()


def test_an_error_on_a_later_page_of_alerts_fails(scan, zap, app):
    def first_page_only(baseurl, start, count):
        if start != "0":
            raise Refusal("internal_error", status=500)
        return {"alerts": [each | {"id": each["url"]} for each in alerts(app, 2)]}

    zap.alert_alerts = first_page_only
    with pytest.raises(CellFailed, match="ZAP refused alert/view/alerts: Internal Error"):
        scan()


def test_an_app_that_dies_under_attack_fails(scan, zap):
    zap.app = lambda url: None if zap.sent("ascan/action/scan") else OK
    with pytest.raises(CellFailed, match="is down"):
        scan()


def test_a_daemon_without_rules_fails(scan, zap):
    zap.rules = ["40026"]
    with pytest.raises(CellFailed, match="no active scan rule"):
        scan()


def test_a_daemon_that_is_down_fails(scan, dead_url):
    with pytest.raises(CellFailed, match=f"No answer from ZAP at {dead_url}"):
        scan(zap_url=dead_url)


def test_a_wrong_key_fails_and_is_not_shown(scan):
    with pytest.raises(CellFailed, match="zap_api_key") as failure:
        scan(zap_api_key="not-the-right-one")
    assert "not-the-right-one" not in str(failure.value)


def test_a_daemon_that_hangs_fails(scan, zap, monkeypatch):
    monkeypatch.setattr("vulnbench_dagster.scanners.dast.zap_client.REPLY_SECONDS", 0.05)
    released = threading.Event()
    zap.core_newSession = lambda: released.wait(60)
    with pytest.raises(CellFailed, match="did not answer core/action/newSession"):
        scan()
    released.set()


def test_other_seeds_or_rules_make_another_setup(job, zap, app, seeds):
    def setup(**knobs):
        return Dast().setup(job(app, zap_url=zap.url, **knobs))

    spidered, seeded = setup(), setup(zap_seed_crawler=seeds)
    assert (spidered, spidered.tool_versions) == (setup(), {"zap": "2.16.1"})
    zap.rules.append("6")
    assert len({spidered.ruleset_hash, seeded.ruleset_hash, setup().ruleset_hash}) == 3


@pytest.mark.parametrize(
    ("method", "address"),
    [
        ("GET", "http://zap/JSON/core/view/nothing/"),
        ("POST", "http://zap/JSON/core/view/version/"),
        ("GET", "http://zap/JSON/core/view/version/?extra=1"),
        ("GET", "http://zap/JSON/ascan/action/stop/"),
    ],
)
def test_the_stand_in_refuses_what_the_description_does_not_allow(zap, method, address):
    assert zap.answer(method, address)[0] == 400
    assert zap.violations.pop().startswith(method)
