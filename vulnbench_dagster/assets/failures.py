"""Shows our errors in the UI as their message."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from vulnbench_dagster.core.errors import VulnbenchError


@contextmanager
def as_failure() -> Iterator[None]:
    try:
        yield
    except VulnbenchError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
