"""What the clouds share: an optional SDK, and a chain of places in which it looks for credentials."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.plumbing import extras
from vulnbench_dagster.plumbing.secrets import redact
from vulnbench_dagster.providers.base import Provider
from vulnbench_dagster.providers.failures import Unreachable

GOOGLE_CREDENTIALS = "your Google Cloud credentials (`gcloud auth application-default login`)"
_CHAINS = ("azure.", "botocore.exceptions", "google.auth.")


def need(module: str, extra: str) -> None:
    extras.need(module, extra, "This model", ModelUnavailable)


def may_use_chain(provider: Provider) -> bool:
    """The user's cloud credentials never go to a server that a file of the workspace names."""
    return not (provider.options.base_url or provider.options.api_key_env)


@contextmanager
def credential_failures(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        for cause in (error, error.__cause__):
            kind = type(cause)
            # Bedrock's client raises a bare RuntimeError when the chain finds nothing.
            if kind.__module__.startswith(_CHAINS) or (kind is RuntimeError and "credentials" in str(cause)):
                words = " ".join(str(cause).split())[:400]
                if any(word in kind.__name__ for word in ("Transport", "Connect", "Timeout")):
                    raise Unreachable(f"Cannot renew {what}: {words}") from None
                raise ModelUnavailable(redact(f"Cannot use {what}: {words}")) from None
        raise


def google_login(provider: Provider, *project_variables: str) -> tuple[Any, str]:
    """The credentials and the project."""
    need("google.auth", "google")
    import google.auth
    from google.oauth2.credentials import Credentials

    named = (provider.options.project, *map(os.environ.get, (*project_variables, "GOOGLE_CLOUD_PROJECT")))
    if may_use_chain(provider):
        with credential_failures(GOOGLE_CREDENTIALS):
            credentials, own = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
    else:
        credentials, own = Credentials(provider.key() or "none"), None  # type: ignore[no-untyped-call]
    if not (project := next(filter(None, (*named, own)), None)):
        raise ModelUnavailable("No Google Cloud project: set GOOGLE_CLOUD_PROJECT, or the model's `project`.")
    return credentials, project
