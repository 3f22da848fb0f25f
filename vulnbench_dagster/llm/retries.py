"""The one retry layer. The SDKs' own are switched off."""

import random

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from vulnbench_dagster.providers.failures import Transient
from vulnbench_dagster.providers.options import Options

LONGEST_BACKOFF = 60.0
LONGEST_RETRY_AFTER = 600.0


def retrying(options: Options) -> Retrying:
    """The retries of one call. It raises the last `Transient` when they run out."""
    tries = 0.0

    def wait(state: RetryCallState) -> float:
        backoff = min(LONGEST_BACKOFF, options.backoff * 2.0 ** (state.attempt_number - 1))
        return max(_failure(state).retry_after or 0.0, backoff * random.uniform(0.5, 1))

    def stop(state: RetryCallState) -> bool:
        nonlocal tries
        tries += 0.5 if _failure(state).throttled else 1
        return tries >= options.attempts or (_failure(state).retry_after or 0) > LONGEST_RETRY_AFTER

    return Retrying(retry=retry_if_exception_type(Transient), wait=wait, stop=stop, reraise=True)


def _failure(state: RetryCallState) -> Transient:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, Transient)
    return failure
