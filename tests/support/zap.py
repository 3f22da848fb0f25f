"""Stands in for a ZAP daemon on loopback, behind the real client.

It refuses each request that ZAP's OpenAPI description does not allow, and replays a real report as the
alerts of an active scan. The description has no reply schemas: replies, errors and paging follow
ZAP's source. It contacts no app: `app` says what ZAP would have got.
"""

import json
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import yaml

KEY = "stand-in-api-key"
REPORTED_ORIGIN = "https://localhost:8443"
RISKS = ("Informational", "Low", "Medium", "High")
CONFIDENCES = ("False Positive", "Low", "Medium", "High", "Confirmed")


class Refusal(Exception):
    def __init__(self, code, detail="", status=400):
        self.reply = status, {"code": code, "message": code.replace("_", " ").title(), "detail": detail}


@cache
def allowed_paths(description):
    return yaml.load(description.read_text(), yaml.CSafeLoader)["paths"]


def replayed_alerts(report, origin):
    """A traditional XML report as the API's alerts, moved to another origin."""
    return [
        {
            "pluginId": item.findtext("pluginid"),
            "name": item.findtext("name"),
            "description": item.findtext("desc").replace("<p>", "").replace("</p>", "\n"),
            "risk": RISKS[int(item.findtext("riskcode"))],
            "confidence": CONFIDENCES[int(item.findtext("confidence"))],
            "cweid": item.findtext("cweid"),
            "url": instance.findtext("uri").replace(REPORTED_ORIGIN, origin),
            **{name: instance.findtext(name, "") for name in ("method", "param", "attack", "evidence")},
        }
        for item in ElementTree.parse(report).iter("alertitem")
        for instance in item.iter("instance")
    ]


class Zap:
    def __init__(self, description):
        self.paths = allowed_paths(description)
        self.url = None
        self.calls = []
        self.violations = []
        self.app = lambda url: "HTTP/1.1 200 OK\r\n\r\n"
        """The app's response header, or None when it is down."""
        self.finds = []
        self.polls_to_finish = 1
        self.scans = [{"id": "1", "progress": "100", "state": "FINISHED", "reqCount": "900"}]
        self.rules = ["40012", "40018", "40026", "90020"]
        self.policies = {"Default Policy": []}
        self.disabled_in_scan = None
        self.options = {"TargetParamsInjectable": "35", "ScanHeadersAllRequests": "false"}
        self.options |= {"MaxAlertsPerRule": "0", "maxAlertsPerRule": "0"}
        self.options_in_scan = None
        self.visited = []
        self.alerts = []
        self.polls = 0

    def sent(self, action):
        return [query for called, query in self.calls if called == action]

    def answer(self, method, address):
        parts = urlsplit(address)
        query = dict(parse_qsl(parts.query, keep_blank_values=True))
        try:
            self.enforce(method, parts, query)
            action = parts.path.removeprefix("/JSON/").strip("/")
            self.calls.append((action, query))
            component, _, name = action.split("/")
            if name.startswith(("option", "setOption")) or name.endswith("axAlertsPerRule"):
                return 200, self.option(name, *query.values())
            return 200, getattr(self, f"{component}_{name}")(**query) or {"Result": "OK"}
        except Refusal as refusal:
            return refusal.reply

    def enforce(self, method, parts, query):
        entry = self.paths.get(parts.path, {})
        required = {each["name"]: each.get("required") for each in entry.get("parameters", [])}
        faults = [f"{name} is unknown" for name in query if name not in required]
        faults += [f"{name} is missing" for name in required if required[name] and not query.get(name)]
        if parts.netloc != "zap" or method.lower() not in entry or entry[method.lower()].get("deprecated"):
            faults.append("no such operation")
        if faults:
            self.violations.append(f"{method} {parts.path}: {', '.join(faults)}")
            raise Refusal("illegal_parameter", self.violations[-1])

    def option(self, name, value=None):
        key = name.replace("setMax", "max").removeprefix("setOption").removeprefix("option")
        if value is None:
            return {key: self.options[key]}
        self.options[key] = value
        return {"Result": "OK"}

    def core_version(self):
        return {"version": "2.16.1"}

    def core_newSession(self):
        self.visited, self.alerts = [], []

    def core_accessUrl(self, url, followRedirects):
        assert followRedirects == "false"
        if (header := self.app(url)) is None:
            raise Refusal("internal_error", "Connection refused", 500)
        self.visited.append(url)
        return {"accessUrl": [{"responseHeader": header, "responseBody": ""}]}

    def core_sendRequest(self, request, followRedirects):
        return {"sendRequest": self.core_accessUrl(request.split()[1], followRedirects)["accessUrl"]}

    def spider_scan(self, url, recurse, subtreeOnly):
        return {"scan": "0"}

    def spider_status(self, scanId):
        return {"status": "100"}

    def ascan_scanners(self):
        return {"scanners": [{"id": rule, "enabled": "true"} for rule in self.rules]}

    def ascan_scanPolicyNames(self):
        return {"scanPolicyNames": list(self.policies)}

    def ascan_addScanPolicy(self, scanPolicyName):
        if scanPolicyName in self.policies:
            raise Refusal("already_exists", "scanPolicyName")
        self.policies[scanPolicyName] = []

    def ascan_removeScanPolicy(self, scanPolicyName):
        del self.policies[scanPolicyName]

    def ascan_disableScanners(self, ids, scanPolicyName="Default Policy"):
        if unknown := set(ids.split(",")).difference(self.rules):
            raise Refusal("does_not_exist", f"IDs: {sorted(unknown)}")
        self.policies[scanPolicyName] += ids.split(",")

    def ascan_scan(self, url, recurse, scanPolicyName="Default Policy"):
        if not any(page.startswith(url) for page in self.visited):
            raise Refusal("url_not_found")
        self.polls, self.disabled_in_scan = 0, self.policies[scanPolicyName]
        self.options_in_scan = dict(self.options)
        self.alerts += self.finds[::2]
        return {"scan": "1"}

    def ascan_status(self, scanId):
        self.polls += 1
        if self.polls == self.polls_to_finish:
            self.alerts += self.finds[1::2]
        return {"status": "100" if self.polls >= self.polls_to_finish else "50"}

    def ascan_scans(self):
        return {"scans": self.scans}

    def ascan_excludeFromScan(self, regex):
        pass

    def ascan_stop(self, scanId):
        pass

    def pscan_recordsToScan(self):
        return {"recordsToScan": "0"}

    def alert_alerts(self, baseurl, start, count):
        alerts = [
            alert | {"id": str(n)} for n, alert in enumerate(self.alerts) if alert["url"].startswith(baseurl)
        ]
        first = max(int(start) - 1, 0)
        return {"alerts": alerts[first : first + int(count)]}


@contextmanager
def running_zap(description):
    zap = Zap(description)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            # ZAP hangs up on a wrong key, without a reply.
            if self.headers["X-ZAP-API-Key"] != KEY:
                return
            status, reply = zap.answer(self.command, self.path)
            body = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        zap.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield zap
        finally:
            server.shutdown()
