"""A pair is one bug's code before and after its fix. Each is a side, which a detector is given alone."""

from dataclasses import dataclass
from pathlib import Path

SIDES = ("vulnerable", "fixed")
DIFF_FILE = "fix.diff"
"""In a pair's folder, beside its sides."""


@dataclass(frozen=True)
class Side:
    pair: str
    repository: str
    prefix: str
    """Its folder within the target, with a final slash. Findings and labels start with it; no prompt does."""
    files: tuple[str, ...]
    """The whole tree. Both sides of a pair have the same."""
    near: tuple[str, ...]
    """The files that the fix changed, and a few unchanged ones beside them."""
    others: tuple[str, ...]
    """Configuration that a model may consult."""
    digest: str
    """Of the text of all these files."""


@dataclass(frozen=True)
class Pairs:
    """Kept in the labels' details, as `pairs`."""

    root: Path
    sides: tuple[Side, ...]
    left_out: dict[str, str]
    """Why each pair that could not be made is not among them."""

    @property
    def omissions(self) -> tuple[str, ...]:
        return tuple(f"The pair {name} is left out. {why}" for name, why in self.left_out.items())


def folder_of(path: str) -> str:
    """The pair's folder, from a path within the target."""
    return path.partition("/")[0]
