"""A bundle is a zip file: entries of the log, and a manifest with the checksum of each of their files."""

import re

from pydantic import BaseModel

MANIFEST = "manifest.json"
FORMAT = 1
KINDS = ("labels", "evaluation", "calls", "scorecard")
"""In the order in which they enter a log, so that none is there before what it refers to."""
MEMBER = re.compile(
    rf"(\d{{19}}\.(?:{'|'.join(KINDS)})\.[0-9a-f]{{16}}\.[0-9a-f]{{16}})/(\w+)\.parquet", re.A
)


class Manifest(BaseModel):
    vulnbench_bundle: int
    abridged: list[str]
    """The entries whose free text was left out."""
    sha256: dict[str, str]
