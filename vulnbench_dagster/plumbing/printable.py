"""Text that cannot steer a terminal, or reorder what its reader sees."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """Tabs and line feeds stay."""
    return _CONTROL.sub("\ufffd", str(value).replace("\r\n", "\n"))
