"""The one place that a dynamic scan may attack."""

import ipaddress
import json
from collections.abc import Iterable
from dataclasses import dataclass

import httpx2

from vulnbench_dagster.core.errors import BadInput, CellFailed

_GATEWAY_ERRORS = (502, 503, 504)


@dataclass(frozen=True)
class Site:
    root: httpx2.URL
    """Ends in a slash, so that `/shop` does not take in `/shop-admin`, nor port 80 port 8080."""

    @classmethod
    def permitted(cls, url: str, allowed_hosts: Iterable[str]) -> "Site":
        """Decides from the text alone: a refused URL is neither looked up nor contacted."""
        try:
            parsed = httpx2.URL(url)
            usable = parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 80) < 2**16
        except (httpx2.InvalidURL, ValueError):
            usable = False
        if not usable or parsed.userinfo or parsed.query:
            raise BadInput(
                "The target's URL must be http(s)://HOST[:PORT][/FOLDER], with no user name or query."
            )
        if not _is_loopback(parsed.host) and parsed.host not in map(str.lower, allowed_hosts):
            opt_in = json.dumps({"dast_allow_hosts": [parsed.host]})
            raise BadInput(
                f"A dynamic scan attacks the app, and {parsed.host} is not loopback. "
                f"If you are entitled to attack it, pass --config '{opt_in}'."
            )
        return cls(parsed.copy_with(raw_path=parsed.raw_path.rstrip(b"/") + b"/", fragment=None))

    def __str__(self) -> str:
        return str(self.root)

    @property
    def origin(self) -> str:
        return f"{self.root.scheme}://{self.root.netloc.decode()}"

    def holds(self, url: httpx2.URL) -> bool:
        return f"{url}/".startswith(str(self))

    def down(self, cause: object) -> CellFailed:
        return CellFailed(f"The app at {self} is down: {cause}.")

    def check_answer(self, status: int, location: str | None, *, crawling: bool) -> None:
        """Judge the reply to the root. A crawl that gets nowhere would otherwise read as a clean app."""
        if status in _GATEWAY_ERRORS:
            raise self.down(f"it answers HTTP {status}")
        if crawling and status >= 400:
            raise CellFailed(f"{self} answers HTTP {status}, so there is nothing to crawl.")
        if crawling and location and not self.holds(self.root.join(location)):
            raise CellFailed(f"{self} redirects to {location}, which is outside the target's URL.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
