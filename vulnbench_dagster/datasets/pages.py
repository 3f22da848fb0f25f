"""Fetches pages one at a time, with a pause and retries, and keeps each."""

import time
from pathlib import Path

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from vulnbench_dagster.core.errors import VulnbenchError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.datasets.options import DatasetOptions
from vulnbench_dagster.plumbing.files import write_atomically
from vulnbench_dagster.plumbing.secrets import redact

REQUEST_SECONDS = 60
LONGEST_RETRY_AFTER = 300


class PageUnavailable(VulnbenchError):
    pass


class PageMissing(PageUnavailable):
    """HTTP 404."""


class Pages:
    def __init__(self, folder: Path, options: DatasetOptions, *, offline: bool = False) -> None:
        self._folder = folder
        self._options = options
        self._offline = offline
        self._next_request = 0.0

    def get(self, url: str, *, changes: bool = False) -> bytes:
        """A page that `changes`, such as a list of reports, is fetched anew. Others are fetched once."""
        saved = self._path(url)
        if saved.exists() and (self._offline or not changes):
            return saved.read_bytes()
        if self._offline:
            raise PageUnavailable("the page has not been saved yet")
        retrying = Retrying(
            retry=retry_if_exception(_may_pass),
            stop=stop_after_attempt(self._options.attempts),
            wait=self._backoff,
            reraise=True,
        )
        try:
            content = retrying(self._request, url)
        except httpx2.HTTPStatusError as error:
            kind = PageMissing if error.response.status_code == 404 else PageUnavailable
            raise kind(f"the server answered HTTP {error.response.status_code}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise PageUnavailable(redact(f"no answer: {error}")) from None
        write_atomically(saved, content)
        return content

    def forget(self, url: str) -> None:
        """A page that made no sense may have been a passing notice, so the next scrape asks again."""
        if not self._offline:
            self._path(url).unlink(missing_ok=True)

    def _path(self, url: str) -> Path:
        return self._folder / fingerprint(url, length=32)

    def _request(self, url: str) -> bytes:
        time.sleep(max(0.0, self._next_request - time.monotonic()))
        try:
            reply = httpx2.get(
                url, headers={"User-Agent": "vulnbench"}, follow_redirects=True, timeout=REQUEST_SECONDS
            )
        finally:
            self._next_request = time.monotonic() + self._options.pause
        return reply.raise_for_status().content

    def _backoff(self, state: RetryCallState) -> float:
        asked = _retry_after(state.outcome.exception() if state.outcome else None)
        return max(asked, self._options.pause * 2.0**state.attempt_number)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx2.HTTPStatusError):
        status = error.response.status_code
        return (status in (408, 429) or status >= 500) and _retry_after(error) <= LONGEST_RETRY_AFTER
    return isinstance(error, httpx2.TransportError)


def _retry_after(error: BaseException | None) -> int:
    asked = error.response.headers.get("retry-after", "") if isinstance(error, httpx2.HTTPStatusError) else ""
    return int(asked) if asked.isdecimal() else 0
