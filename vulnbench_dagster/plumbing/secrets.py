"""Keeps keys out of stored text and away from the programs that we start."""

import os
import re
from collections.abc import Iterator, Mapping

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|RPC_URL|POSTGRES_URL|REDIS_URL|WEBHOOK")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")
# Shorter values, such as the `none` given to a local server, also occur as ordinary words.
_SHORTEST_SECRET = 8
_known: dict[str, str] = {}
"""The name of each secret that was given as an argument or is not named like one, by its value."""


class Keys(Mapping[str, str]):
    """Secrets by the name of their variable: those that were given, then those of the environment."""

    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        self._given = dict(given or {})
        for name, value in self._given.items():
            conceal(name, value)

    def __getitem__(self, name: str) -> str:
        return self._given[name] if name in self._given else os.environ[name]

    def __iter__(self) -> Iterator[str]:
        return iter({*self._given, *os.environ})

    def __len__(self) -> int:
        return len({*self._given, *os.environ})

    def __or__(self, more: Mapping[str, str]) -> "Keys":
        return Keys({**self._given, **more})

    def __repr__(self) -> str:
        return f"Keys({', '.join(self._given)})"


def conceal(name: str, value: str) -> None:
    """From now on the value is redacted, and withheld from programs, whatever its variable is called."""
    _known[value] = name


def redact(text: str) -> str:
    named = {value: name for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    for value, name in (named | _known).items():
        # Stripped, since an error quotes a stray line ending as an escape.
        if len(secret := value.strip()) >= _SHORTEST_SECRET:
            text = text.replace(secret, f"[{name}]")
    return _URL_CREDENTIALS.sub("", text)


def environment_without_secrets() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not _SECRET_NAME.search(name) and _known.get(value) != name
    }
