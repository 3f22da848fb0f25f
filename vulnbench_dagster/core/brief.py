"""What a detector is told about a target. It says what kind of answer to give, never where a bug is."""

from dataclasses import dataclass
from typing import Literal

Answer = Literal["cwe", "class", "prose"]


@dataclass(frozen=True)
class Brief:
    answer: Answer = "cwe"
    """Findings name a CWE, one of `classes`, or describe the bug for a judge."""
    classes: tuple[str, ...] = ()
    task: str | None = None
    """The user's own instructions, in place of the condition's."""


def task_in(brief: Brief, usual: str) -> str:
    """A condition whose code reaches this function can be given a prompt in `partitions/conditions.toml`."""
    return usual if brief.task is None else brief.task
