"""Which results are versions of one thing, and in what order."""

import re
from typing import NamedTuple

from vulnbench_dagster.core.evaluation import Evaluation

# A size or a quantisation names another model, not a later one.
_PART = re.compile(r"((?:\d+x|a)?\d+(?:\.\d+)?[bmk]\b|\b(?:q|fp|bf)\d\w*|[a-z]+)|(\d+)")


class Version(NamedTuple):
    line: tuple[str, ...]
    """What all versions of the thing share."""
    order: tuple[tuple[int, ...], ...]
    name: str


def version_of(made: Evaluation, spec: str | None) -> Version:
    """`spec` is what the name of its model stands for."""
    parts = [_parsed(spec)] if spec else []
    if spec and spec.startswith("local:"):
        # A local model keeps its name when its weights are replaced.
        parts.append(Version((), (), (made.model_identity or "").rpartition("@")[2][:12]))
    if made.is_imported or not spec:
        tools = sorted(
            (tool, str(at)) for tool, at in made.tool_versions.items() if at and tool != "vulnbench"
        )
        parts += [Version((tool,), _parsed(at).order, f"{tool} {at}") for tool, at in tools]
    return Version(
        tuple(word for part in parts for word in part.line),
        tuple(numbers for part in parts for numbers in part.order),
        " ".join(part.name for part in parts if part.name),
    )


def _parsed(name: str) -> Version:
    """`claude-3-5-sonnet-20241022` and `claude-sonnet-4-5` are one line: the words agree."""
    parts = _PART.findall(name.lower())
    numbers = [number for _, number in parts if number]
    dated = next((place for place, number in enumerate(numbers) if len(number) >= 4), len(numbers))
    order = tuple(map(int, numbers[:dated])), tuple(map(int, numbers[dated:]))
    return Version(tuple(word for word, _ in parts if word not in ("", "latest")), order, name)
