"""What a flow graph is made of."""

from dataclasses import dataclass, field


@dataclass
class Accesses:
    """The variables that a step touches, by name."""

    uses: set[str] = field(default_factory=set)
    defines: set[str] = field(default_factory=set)
    """Given a new value, so that no earlier one survives."""
    changes: set[str] = field(default_factory=set)
    """Written in part: one field or element."""
    calls: set[str] = field(default_factory=set)
    """Receivers of a call whose result is dropped, which is therefore made for its effect."""


@dataclass(eq=False)
class Step:
    """A simple statement, or the head of a compound one."""

    kind: str
    line: int
    code: str
    accesses: Accesses
    edges: list[tuple[str, "Step | None"]] = field(default_factory=list)
    """Where control goes next, and when. None is the scope's exit."""


@dataclass(eq=False)
class Scope:
    """A file's top level, a class or a function. Control enters at the first step."""

    kind: str
    first_line: int
    last_line: int
    outer: "Scope | None"
    steps: list[Step] = field(default_factory=list)
