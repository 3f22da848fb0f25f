"""What a finding claims, reduced to what two detectors can agree on."""

from typing import Literal, NamedTuple

Decision = Literal["real", "false", "unsure"]
ENDPOINT = "endpoint "
"""What a place that is no file starts with."""


class Spot(NamedTuple):
    """A bug of one class at one place."""

    place: str
    """A file, or else an endpoint."""
    line: int
    """0 where there is none."""
    kind: str
    """`CWE-89`, or the detector's own name for the class."""

    @property
    def cwe(self) -> int | None:
        number = self.kind.removeprefix("CWE-")
        return int(number) if number != self.kind and number.isdecimal() else None
