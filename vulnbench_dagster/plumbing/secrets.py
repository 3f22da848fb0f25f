"""Keeps keys out of stored text and away from the programs that we start."""

import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|RPC_URL|POSTGRES_URL|REDIS_URL|WEBHOOK")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")
_PASSWORD_IN_URL = re.compile(r"://[^/@:\s]*:([^/@\s]+)@")
_ALLOWED = """
    PATH HOME USER LOGNAME LANG LANGUAGE LC_* TZ TERM TMPDIR XDG_*_HOME DO_NOT_TRACK
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
    LD_LIBRARY_PATH JAVA_HOME GOROOT GOPATH DOTNET_ROOT CARGO_HOME RUSTUP_HOME GEM_HOME GEM_PATH
    PYENV_ROOT PYENV_VERSION SOLC_VERSION FOUNDRY_SOLC FOUNDRY_OFFLINE SEMGREP_SEND_METRICS
"""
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

    def __reduce__(self) -> tuple[type["Keys"], tuple[dict[str, str]]]:
        """So that another process redacts them too."""
        return Keys, (self._given,)

    def __repr__(self) -> str:
        return f"Keys({', '.join(self._given)})"


def conceal(name: str, value: str) -> None:
    """From now on the value is redacted, whatever its variable is called."""
    _known[value] = name


def secrets() -> dict[str, str]:
    """The name of each secret, by its value. Longest first, since one may hold another."""
    named = {value: name for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    # Stripped, since an error quotes a stray line ending as an escape.
    found = {value.strip(): name for value, name in (named | _known).items()}
    for value, name in list(found.items()):
        if password := _PASSWORD_IN_URL.search(value):
            found.setdefault(password[1], f"password of {name}")
    longest_first = sorted(found, key=len, reverse=True)
    return {value: found[value] for value in longest_first if len(value) >= _SHORTEST_SECRET}


def redact(text: str, known: Mapping[str, str] | None = None) -> str:
    """For many texts, pass one result of `secrets()` as `known`."""
    for secret, name in (secrets() if known is None else known).items():
        text = text.replace(secret, f"[{name}]")
    return _URL_CREDENTIALS.sub("", text)


def variables_like(*patterns: str) -> dict[str, str]:
    """Those of our environment whose names, in capitals, match a pattern."""
    return {
        name: value
        for name, value in os.environ.items()
        if any(fnmatchcase(name.upper(), pattern) for pattern in patterns)
    }


def allowed_environment() -> dict[str, str]:
    """What a program needs to start, find its runtime and reach the network, and nothing else."""
    return {
        name: value
        for name, value in variables_like(*_ALLOWED.split()).items()
        if not _SECRET_NAME.search(name) and not (name.upper().endswith("_PROXY") and "@" in value)
    }
