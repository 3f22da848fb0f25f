"""Content hashes, used for cache keys, data versions and lineage."""

import hashlib
import json
from pathlib import Path


def fingerprint(*parts: object, length: int = 16) -> str:
    """Hash JSON-like values. The order of a mapping's keys does not matter."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
