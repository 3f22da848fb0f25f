"""The words that name a bug or give a verdict, and the files that hold answers."""

import re
from functools import lru_cache
from typing import Literal

Hint = Literal["jargon", "shared", "verdict"]

# These patterns match a name as `spaced` writes it.
_JARGON = re.compile(
    r"\b(sqli|cmdi|ldapi|xpathi|codeinj|path ?traver\w*|weakrand|trustbound|securecookie|xss|xxe|ssrf|ssti"
    r"|idor|vuln\w*|exploit\w*|\w*injections?|phishable|reentranc[ey]|cross site|zip slip|open ?redirect"
    r"|auth ?bypass|missing (function|access)|missingac|order dependence|safe value|(over|under)flow\w+"
    r"|\w+notchecked|\w+misconfiguration|spoofcookie|hijacksession)\b"
)
# Libraries use these too, so they are hidden only in names that the target itself owns.
_SHARED = re.compile(
    r"\b(csrf|rce|lfi|dos|overflow|underflow|insecure\w*|unsafe|unprotected|naive|injectable|bypass\w*"
    r"|\w*tampering|spoof\w*|hijack\w*|mitigations?|benign|impossible|buggy|weak|suicide"
    r"|misconfiguration|deserialization|attacker)\b|. (fix|fixed|challenge)$"
)
# The name of a defence is evidence, and tools look for it. Dependency injection is no bug.
_INNOCENT = re.compile(
    r"(xss|csrf|xxe|ssrf|reentrancy) (guard|protect|filter|token|exempt|sanitiz)|injection (context|token)"
)
# Any name that is built on one of these: `alsosafe`, `SafeStuff`, `goodSink`, `SomeOKString`.
_VERDICT = re.compile(
    r"safe(?!ty|guard)|\b((in|un)?secure(d|ly)?|(un)?tainted|harm(less|ful)|benign|malicious|evil|dangerous"
    r"|risky|hardened|patched|good|bad)\b|. ok ."
)
# Terms of the trade, and defences that are known by name.
_NO_VERDICT = re.compile(
    r"(thread|type|fail|null|url|markup|mark|html) ?safe|^((get|set|is) secure|secure (random|filename))$"
    r"|\bsafe (math|erc|cast|add|sub|mul|div|mod|transfer|batch|approve|mint|load|dump|join|string$|html)"
    r"|bad (request|gateway|padding|credentials|signature)"
)
# Hashes and keys spell short words by chance.
_ENCODED = re.compile(r"(0x)?(?=.*\d)[0-9a-fA-F]+|(?=(.*?\d[A-Za-z]){3})\w{20,}")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

ALWAYS_OWNED = re.compile(r"(?!code)[a-z]\w+Challenge|get_safe_value|getInsecureOSCommandString")
"""Names that benchmarks use without declaring them in the files examined."""

PHRASES = tuple(
    re.compile(pattern)
    for pattern in (
        r"Weak Randomness Test",
        r"Randomness Test",
        r"Crypto Test",
        r"Hash Test",
        r"Problem executing (?:hash|crypto|cmdi)",
        r"Vulnerability: \w[\w ()/-]*",
        r"SQL Injection",
        r"This.should.(?:always|never).happen",
        r"Cross.Site (?:Scripting|Request Forgery)",
    )
)
"""What benchmark pages print about their own category, or about which branch is taken."""

CAPTIONS = re.compile(
    r"dvwaExternalLinkUrlGet\(.*?['\"]\s*\)|\$page\[ *'(?:page_id|help_button|source_button)' *\].*"
    r"|@AssignmentHints\([^)]*"
)
"""Code whose strings only describe a lesson: its name, its hints and its further reading."""

COLLECTIONS = frozenset({"vulnerabilities", "vulns", "lessons"})
"""Folders whose sub-folders are each named for a bug."""
LEVELS = frozenset({"low", "medium", "high", "impossible"})
CONTRACT_CATEGORIES = frozenset(
    [
        "access control",
        "arithmetic",
        "bad randomness",
        "denial of service",
        "front running",
        "other",
        "reentrancy",
        "short addresses",
        "time manipulation",
        "unchecked low level calls",
    ]
)

ANSWER_FILES = re.compile(
    r"(^|/)(codefixes/|hacking-instructor/|solutions?/|help/help\.php$|test/(api|cypress|server)/"
    r"|src/(it|test)/java/org/owasp/webgoat/)|(_attack\.php|\.t\.sol|PoC\.\w+)$"
)
"""Fixes, walk-throughs and exploits."""


def spaced(name: str) -> str:
    """`SQLInjection_2` and `sql-injection` are both `sql injection`."""
    return " ".join(_PARTS.findall(name)).lower()


@lru_cache(maxsize=100_000)
def hint_in(name: str) -> Hint | None:
    hint = _hint_in_words(spaced(name))
    return None if hint == "verdict" and _ENCODED.fullmatch(name) else hint


@lru_cache(maxsize=100_000)
def _hint_in_words(words: str) -> Hint | None:
    if _INNOCENT.search(words):
        return None
    if _JARGON.search(words):
        return "jargon"
    return "shared" if _SHARED.search(words) else "verdict" if _is_verdict_in(words) else None


@lru_cache(maxsize=100_000)
def is_verdict(name: str) -> bool:
    """Whether it says that something is safe, or that it is not."""
    return bool(hint_in(name)) and _is_verdict_in(spaced(name))


def _is_verdict_in(words: str) -> bool:
    return bool(_VERDICT.search(words)) and not _NO_VERDICT.search(words)


def is_one_word(name: str) -> bool:
    return name.isalpha() and " " not in spaced(name)
