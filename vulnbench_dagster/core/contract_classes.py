"""The two vocabularies of contract bugs, and the other names that their classes go by."""

import re
from functools import lru_cache

LITMUS = {
    "reentrancy": "temporal read-only-reentrancy callback",
    "rounding-precision": "rounding precision truncation",
    "economic": "game-theory incentive",
    "oracle": "pricing price",
    "init-upgrade": "init upgrade initialization",
    "accounting-desync": "accounting conservation desync",
    "signature-replay": "signature replay merkle",
    "liveness-dos": "dos liveness",
}

# The DASP classes of SmartBugs. After any short names come the Slither checks that look for that bug.
DASP = {
    "access-control": "arbitrary-send arbitrary-send-erc20 arbitrary-send-eth controlled-array-length "
    "controlled-delegatecall incorrect-modifier protected-vars suicidal tx-origin unprotected-upgrade",
    "arithmetic": "integer-overflow integer-underflow overflow underflow rounding-precision",
    "bad-randomness": "randomness weak-prng",
    "denial-of-service": "dos liveness-dos calls-loop return-bomb",
    "front-running": "frontrunning transaction-order-dependence",
    "other": "uninitialized-storage",
    "reentrancy": "read-only-reentrancy",
    "short-addresses": "short-address",
    "time-manipulation": "timestamp-dependence timestamp",
    "unchecked-low-level-calls": "unchecked-low-calls unchecked-lowlevel unchecked-send",
}

_LITMUS_NAMES = {alias: name for name, aliases in LITMUS.items() for alias in aliases.split()}
_DASP_NAMES = {alias: name for name, aliases in DASP.items() for alias in aliases.split()}


def litmus_alias(word: str | None) -> str:
    """The class as Litmus's own harness reads it. Empty when none is named."""
    lower = (word or "").strip().lower()
    return _LITMUS_NAMES.get(lower, lower)


def litmus_class(word: str | None) -> str:
    return litmus_alias(_hyphenated(word))


def dasp_class(word: str | None) -> str:
    plain = _hyphenated(word)
    return _DASP_NAMES.get(plain, plain)


@lru_cache(maxsize=4096)
def _hyphenated(word: str | None) -> str:
    """`Rounding / precision` and `rounding_precision` are `rounding-precision`."""
    return "-".join(re.findall(r"[^\W_]+", (word or "").lower()))
