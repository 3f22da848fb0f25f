"""The knobs of a dynamic scan."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr

from vulnbench_dagster.core.knobs import OPERATIONAL, SavedScanKnobs

# Wapiti's other modules download databases, or have the app call a third party.
WapitiModule = Literal[
    "cookieflags", "crlf", "csrf", "exec", "file", "ldap", "permanentxss", "redirect", "sql", "timesql", "xss"
]
RuleId = Annotated[str, Field(pattern=r"^\d+$", coerce_numbers_to_str=True)]


class DastKnobs(SavedScanKnobs):
    dast_engine: Literal["zap", "wapiti"] = "zap"
    """The scanner: a running ZAP daemon, or the `wapiti` program."""
    dast_allow_hosts: Annotated[tuple[str, ...], OPERATIONAL] = ()
    """Hosts other than loopback that you are entitled to attack."""
    zap_url: Annotated[str, OPERATIONAL] = Field("http://127.0.0.1:8090", pattern=r"^https?://[^/@\s]+/?$")
    """Address of the ZAP daemon. Each scan replaces its session."""
    zap_api_key: SecretStr = SecretStr("")
    """The daemon's API key. Also read from VULNBENCH_ZAP_API_KEY."""
    zap_recurse: bool = True
    """Attack every page under the target's URL, and not that page alone."""
    zap_max_wait: float = Field(1800, gt=0)
    """Seconds for crawling and attacking. After that the scan is stopped, and the cell is incomplete."""
    zap_seed_crawler: str = ""
    """A Benchmark crawler XML whose requests ZAP starts from, in place of its spider."""
    zap_seed_limit: int = Field(0, ge=0)
    """Send only the first requests of `zap_seed_crawler` (0: all). Only their cases are scored."""
    zap_disable_scanners: tuple[RuleId, ...] = ("40026",)
    """Ids of active scan rules to leave out. 40026, DOM XSS, needs a browser."""
    wapiti_modules: tuple[WapitiModule, ...] = Field(
        ("cookieflags", "exec", "file", "ldap", "redirect", "sql", "xss"), min_length=1
    )
    """Wapiti's modules to run."""
    wapiti_timeout: Annotated[float, OPERATIONAL] = Field(1800, gt=0)
    """Seconds that the whole Wapiti scan may take."""
