"""ZAP's official client, with the time limit and the error handling that it lacks."""

import threading
from concurrent.futures import Future
from typing import Any

from zapv2 import ZAPv2

from vulnbench_dagster.core.errors import CellFailed

REPLY_SECONDS = 300


class ZapRefused(CellFailed):
    """ZAP answered, with an error."""


class ZapClient(ZAPv2):  # type: ignore[misc]
    def __init__(self, address: str, key: str) -> None:
        super().__init__(proxies={"http": address, "https": address}, apikey=key or None)
        self._address = address

    def _request(self, url: str, *arguments: Any) -> dict[str, Any]:
        """The client alone would wait for ever, and hand back an error's code as if it were the result."""
        action = url.removeprefix(self.base).strip("/")
        pending: Future[Any] = Future()
        threading.Thread(target=self._send, args=(pending, url, *arguments), daemon=True).start()
        try:
            response = pending.result(REPLY_SECONDS)
        except TimeoutError:
            raise CellFailed(f"ZAP did not answer {action} within {REPLY_SECONDS:g} s.") from None
        except (OSError, ValueError):
            raise CellFailed(
                f"No answer from ZAP at {self._address}. Start the daemon, or set zap_url. ZAP also hangs up "
                "when zap_api_key is wrong, or when its api.addrs does not permit this machine."
            ) from None
        try:
            reply = dict(response.json())
        except (TypeError, ValueError):
            reply = {}
        if not reply:
            raise CellFailed(f"The server at {self._address} is not ZAP: HTTP {response.status_code}.")
        if not response.ok:
            raise ZapRefused(f"ZAP refused {action}: {reply.get('detail') or reply.get('message')}")
        return reply

    def _send(self, pending: Future[Any], *arguments: Any) -> None:
        try:
            pending.set_result(self._request_api(*arguments))
        except Exception as error:
            pending.set_exception(error)
