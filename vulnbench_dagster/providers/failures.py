"""Sorts a server's errors by what they cost: a retry, one unit, or the whole model."""

import re
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from time import time

from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.plumbing.secrets import redact

_TOO_LONG = re.compile(r"context.(length|window|size)|prompt is too long", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance")


class Transient(Exception):
    """A failure that another try may not meet."""

    def __init__(self, reason: str, *, retry_after: float | None = None, throttled: bool = False) -> None:
        super().__init__(redact(reason))
        self.retry_after = retry_after
        self.throttled = throttled


class Lost(Transient):
    """The server took the request, and its reply stalled, broke off or was unreadable. It may be billed."""


class Unreachable(Transient):
    """No connection could be made."""


def http_failure(status: int, body: str, headers: Mapping[str, str], key_variable: str) -> Exception:
    reason = f"HTTP {status}: {redact(body)[:300]}"
    if status in (401, 403):
        return ModelUnavailable(f"The provider refused the API key; check {key_variable}. {reason}")
    if status == 404:
        return ModelUnavailable(f"Unknown model: the server does not have it. {reason}")
    if status == 402 or _NO_CREDIT.search(body):
        return ModelUnavailable(f"The account has no credit left. {reason}")
    if status in (408, 409, 429) or status >= 500:
        return Transient(reason, retry_after=_retry_after(headers), throttled=status in (429, 529))
    if status == 413 or _TOO_LONG.search(body):
        return UnitError("truncated", f"the prompt is longer than the model's context. {reason}")
    return UnitError("failed", reason)


def connection_failure(error: BaseException, server: object) -> Transient:
    """Takes the HTTP library's own error."""
    kind = type(error).__name__
    if kind in ("ConnectError", "ConnectTimeout", "UnsupportedProtocol"):
        return Unreachable(f"Cannot reach {server}: {error}")
    return Lost(f"No reply from {server}: {kind} {error}")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return max(0.0, mktime_tz(date) - time()) if date else None
