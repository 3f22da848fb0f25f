"""One scan by a ZAP daemon: seed or spider, attack, and collect the alerts."""

import contextlib
import json
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import httpx2

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.importers.base import WHOLE_RUN, Document, Report
from vulnbench_dagster.importers.fields import endpoint
from vulnbench_dagster.importers.zap import ZapAlerts
from vulnbench_dagster.scanners.base import Setup
from vulnbench_dagster.scanners.dast.knobs import DastKnobs
from vulnbench_dagster.scanners.dast.seeds import as_text
from vulnbench_dagster.scanners.dast.site import Site
from vulnbench_dagster.scanners.dast.zap_client import ZapClient, ZapRefused

PAGE_SIZE = 1000
POLL_SECONDS = 1.0
_POLICY = "vulnbench"
_LOCATION = re.compile(r"^location:\s*(\S+)", re.IGNORECASE | re.MULTILINE)
_STATUS = re.compile(r"HTTP/\S+ ([1-5]\d\d)")
_NOT_SERVED = (404, 502, 503, 504)
_QUERY, _FORM, _COOKIES, _HEADERS, _PLAIN_BODY = 1, 2, 4, 8, 32
# Each is a component, an option and our value. By default ZAP attacks no cookie or header.
_OPTIONS = (
    ("ascan", "option_target_params_injectable", str(_QUERY | _FORM | _COOKIES | _HEADERS | _PLAIN_BODY)),
    ("ascan", "option_scan_headers_all_requests", "true"),
    ("ascan", "option_max_alerts_per_rule", "0"),
    ("pscan", "max_alerts_per_rule", "0"),
)


class _OutOfTime(Exception):
    pass


class ZapScan:
    def __init__(self, site: Site, knobs: DastKnobs, seeds: list[httpx2.Request]) -> None:
        self._site = site
        self._knobs = knobs
        self._seeds = seeds[: knobs.zap_seed_limit or None]
        self._is_sample = len(self._seeds) < len(seeds)
        self._zap = ZapClient(knobs.zap_url, knobs.zap_api_key.get_secret_value())
        self._deadline = time.monotonic() + knobs.zap_max_wait
        self._problems: list[Unit] = []

    def setup(self) -> Setup:
        version = str(self._zap.core.version)
        self._check_app()
        return Setup({"zap": version}, fingerprint(self._rules(), list(map(as_text, self._seeds))))

    def run(self) -> tuple[Report, str]:
        # Otherwise an earlier scan's pages would be attacked, and its alerts counted, with this one's.
        self._zap.core.new_session()
        self._check_app()
        try:
            with self._options():
                self._explore()
                self._attack()
                self._wait(lambda: int(self._zap.pscan.records_to_scan) == 0)
        except _OutOfTime:
            reason = f"ZAP was stopped at zap_max_wait, {self._knobs.zap_max_wait:g} s."
            self._problems.append(Unit(WHOLE_RUN, "truncated", reason))
        # ZAP finishes a scan of an app that has died as it finishes any other.
        self._check_app()
        raw = json.dumps({"version": self._zap.core.version, "alerts": self._alerts()})
        report = ZapAlerts().read(Document("ZAP's alerts", raw))
        report.scanned = tuple(dict.fromkeys(endpoint(str(seed.url)) for seed in self._seeds)) or None
        report.is_sample = self._is_sample
        report.problems += self._problems
        return report, raw

    def _check_app(self) -> None:
        """Asks through ZAP, which may see another network than this machine does."""
        try:
            messages = self._zap.core.access_url(str(self._site), followredirects="false")
            status = _status(messages)
        except ZapRefused as error:
            raise self._site.down(error) from None
        location = _LOCATION.search(messages[0]["responseHeader"])
        self._site.check_answer(status, location and location[1], crawling=not self._seeds)

    def _explore(self) -> None:
        if not self._seeds:
            spider = self._zap.spider
            self._finish(spider, spider.scan(str(self._site), recurse=self._recurse, subtreeonly="true"))
            return
        for seed in self._seeds:
            self._check_time()
            if cause := self._send(seed):
                self._problems.append(Unit(endpoint(str(seed.url)), "failed", cause))
        if len(self._problems) == len(self._seeds):
            raise CellFailed(f"{self._site} serves no page of zap_seed_crawler: {self._problems[0].reason}")

    def _send(self, seed: httpx2.Request) -> str | None:
        """Why the page cannot be attacked, if it cannot."""
        try:
            status = _status(self._zap.core.send_request(as_text(seed), followredirects="false"))
        except ZapRefused as error:
            return str(error)
        return f"The app answers HTTP {status}." if status in _NOT_SERVED else None

    def _attack(self) -> None:
        ascan = self._zap.ascan
        # ZAP's rules would otherwise follow the app's redirects to any host.
        ascan.exclude_from_scan(f"(?!{re.escape(self._site.origin)}(/|$)).*")
        with self._policy():
            scan_id = ascan.scan(str(self._site), recurse=self._recurse, scanpolicyname=_POLICY)
            self._finish(ascan, scan_id)
        self._check_attack(scan_id)

    def _check_attack(self, scan_id: str) -> None:
        """ZAP's status is 100 also for a scan that crashed, was stopped, or had nothing to attack."""
        scan = next((each for each in self._zap.ascan.scans if each["id"] == scan_id), None)
        if scan is None:
            raise CellFailed("ZAP has lost the scan. Is another program using the daemon?")
        if int(scan["reqCount"]) == 0:
            raise CellFailed(f"ZAP sent no attack to {self._site}. Is that URL excluded in its options?")
        if int(scan["progress"]) < 100:
            self._problems.append(Unit(WHOLE_RUN, "truncated", f"ZAP's scan ended at {scan['progress']}%."))

    @contextlib.contextmanager
    def _options(self) -> Iterator[None]:
        """ZAP saves an option for good, so each is put back."""

        def put_back(change: Callable[[str], object], value: str) -> None:
            with contextlib.suppress(CellFailed):
                change(value)

        with contextlib.ExitStack() as changed:
            for name, option, ours in _OPTIONS:
                component = getattr(self._zap, name)
                if (before := getattr(component, option)) != ours:
                    change = getattr(component, f"set_{option}")
                    changed.callback(put_back, change, before)
                    change(ours)
            yield

    @contextlib.contextmanager
    def _policy(self) -> Iterator[None]:
        """A policy of our own, since ZAP saves a change to its default one for good."""
        ascan = self._zap.ascan
        if _POLICY in ascan.scan_policy_names:
            ascan.remove_scan_policy(_POLICY)
        ascan.add_scan_policy(_POLICY)
        try:
            # ZAP refuses the id of a rule that is not installed.
            if ids := [rule for rule in self._rules() if rule in self._knobs.zap_disable_scanners]:
                ascan.disable_scanners(",".join(ids), scanpolicyname=_POLICY)
            yield
        finally:
            with contextlib.suppress(CellFailed):
                ascan.remove_scan_policy(_POLICY)

    def _rules(self) -> list[str]:
        rules = sorted(rule["id"] for rule in self._zap.ascan.scanners())
        if not set(rules).difference(self._knobs.zap_disable_scanners):
            raise CellFailed("ZAP has no active scan rule to run. Install its ascanrules add-on.")
        return rules

    def _finish(self, component: Any, scan_id: str) -> None:
        """Wait for a spider or an attack, and leave none running after a time-out or Ctrl-C."""
        try:
            self._wait(lambda: int(component.status(scan_id)) >= 100)
        except BaseException:
            with contextlib.suppress(CellFailed):
                component.stop(scan_id)
            raise

    def _wait(self, done: Callable[[], bool]) -> None:
        while not done():
            self._check_time()
            time.sleep(POLL_SECONDS)

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise _OutOfTime

    def _alerts(self) -> list[dict[str, Any]]:
        """From ZAP's database. Its cap on systemic alerts binds only its alert tree, and so its reports."""
        alerts: dict[str, dict[str, Any]] = {}
        start = 0
        # ZAP reads a start of 0 as 1, so the first two pages overlap.
        while page := self._zap.alert.alerts(str(self._site), start=start, count=PAGE_SIZE):
            alerts |= {alert["id"]: alert for alert in page}
            start += PAGE_SIZE
        return list(alerts.values())

    @property
    def _recurse(self) -> str:
        return str(self._knobs.zap_recurse).lower()


def _status(messages: list[dict[str, str]]) -> int:
    if not (messages and (found := _STATUS.match(messages[0]["responseHeader"]))):
        raise ZapRefused("ZAP got no response from the app")
    return int(found[1])
