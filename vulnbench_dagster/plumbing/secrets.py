"""Keeps keys out of stored text and away from the programs that we start."""

import os
import re

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|RPC_URL|POSTGRES_URL|REDIS_URL|WEBHOOK")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")
# Shorter values, such as the `none` given to a local server, also occur as ordinary words.
_SHORTEST_SECRET = 8


def redact(text: str) -> str:
    for name, value in os.environ.items():
        # Stripped, since an error quotes a stray line ending as an escape.
        if len(secret := value.strip()) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(secret, f"[{name}]")
    return _URL_CREDENTIALS.sub("", text)


def environment_without_secrets() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _SECRET_NAME.search(name)}
