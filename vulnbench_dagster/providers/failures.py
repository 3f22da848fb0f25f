"""Sorts a server's errors by what they cost: a retry, one unit, or the whole model."""

import json
import re
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from time import time
from typing import Any

from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.plumbing.secrets import redact


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_REFUSAL = _any_of(
    r'"(content_filter|cyber_policy|bio_policy|\w*policy_violation)"',  # OpenAI and Azure
    r"violating our usage polic",  # OpenAI's invalid_prompt
    r'"flagged_input"|requires moderation',  # OpenRouter
    r"blocked by content filtering",  # Anthropic
    r"Content Exists Risk",  # DeepSeek
)
_NO_CREDIT = _any_of(
    r"insufficient_quota|billing_hard_limit|billing_not_active",  # OpenAI
    r"credit balance|reached your (specified )?(workspace )?API usage limit|spend_limit",  # Anthropic
    r"key limit exceeded",  # OpenRouter
    r"spend(ing)? cap|credits are depleted|BILLING_DISABLED",  # Google
)
_TOO_LONG = _any_of(
    r"context.(length|window|size)", r"(prompt|input) is too long", r"input token count.*exceeds"
)
_WRONG_KEY = _any_of(r"API_KEY_INVALID")  # Gemini's comes as a 400
_WRONG_MODEL = _any_of(r"model identifier is invalid")  # and so does Bedrock's
ONLY_RESPONSES = _any_of(r"v1/responses", r"not a chat model", r"chatCompletion operation does not work")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(\.\d+)?)s"')

# An error in a stream or a batch has a type or a code, and no HTTP status.
_STATUS_OF = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "validationException": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "throttlingException": 429,
    "overloaded_error": 529,
}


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


class Interrupted(UnitError):
    """The server ended a reply that it had begun, as a content filter does. It may be billed."""


class Rejected(UnitError):
    """The server does not take a request of this form."""

    def __init__(self, reason: str, words: str) -> None:
        super().__init__("failed", reason)
        self.words = words


class ErrorEvent(Exception):
    """An error that came after the status 200. `sorted_failures` turns it into one of the others."""

    def __init__(self, event: Mapping[str, Any], *, begun: bool) -> None:
        self.event = event
        self.begun = begun


def http_failure(status: int, body: str, headers: Mapping[str, str], key_variable: str) -> Exception:
    reason = f"HTTP {status}: {' '.join(redact(body).split())[:400]}"
    # First, since a refusal may quote the prompt, and that may hold any of the words below.
    if status != 429 and _REFUSAL.search(body):
        return UnitError("refused", f"the provider's content policy refused it. {reason}")
    if status == 402 or _NO_CREDIT.search(body):
        return ModelUnavailable(f"The account has no credit left, or has reached its spend limit. {reason}")
    if status in (401, 403) or _WRONG_KEY.search(body):
        return ModelUnavailable(f"The provider refused the API key; check {key_variable}. {reason}")
    if (status == 404 and not ONLY_RESPONSES.search(body)) or _WRONG_MODEL.search(body):
        return ModelUnavailable(f"Unknown model: the server does not have it. {reason}")
    if status in (408, 409, 424, 429) or status >= 500:
        kind = Lost if status in (504, 524) else Transient  # a gateway gave up on a model that was at work
        return kind(reason, retry_after=_retry_after(headers, body), throttled=status in (429, 529))
    if status == 413 or _TOO_LONG.search(body):
        return UnitError("truncated", f"the prompt is longer than the model's context. {reason}")
    return Rejected(reason, body)


def event_failure(event: Mapping[str, Any], key_variable: str, *, begun: bool = False) -> Exception:
    """`begun` is whether a part of the reply came before it."""
    error, body = event.get("error"), json.dumps(event)
    details = {**event, **error} if isinstance(error, Mapping) else event
    names = [str(details.get(part)) for part in ("code", "type", "status")]
    statuses = [int(name) if re.fullmatch(r"[45]\d\d", name) else _STATUS_OF.get(name) for name in names]
    status = next(filter(None, statuses), 400 if _TOO_LONG.search(body) else 500)
    failure = http_failure(status, body, {}, key_variable)
    if begun and isinstance(failure, Transient):
        return Lost(str(failure), retry_after=failure.retry_after, throttled=failure.throttled)
    if begun and isinstance(failure, UnitError) and not isinstance(failure, Rejected):
        return Interrupted(failure.status, failure.reason)
    return failure


def connection_failure(error: BaseException, server: object) -> Transient:
    """Takes the HTTP library's own error."""
    kind = type(error).__name__
    if kind in ("ConnectError", "ConnectTimeout", "ProxyError", "UnsupportedProtocol"):
        return Unreachable(f"Cannot reach {server}: {error}")
    return Lost(f"No reply from {server}: {kind} {error}")


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    if delay := _RETRY_DELAY.search(body):  # Google's
        return float(delay[1])
    date = parsedate_tz(value)
    return max(0.0, mktime_tz(date) - time()) if date else None
