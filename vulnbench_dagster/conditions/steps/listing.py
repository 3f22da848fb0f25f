"""How source is shown in a prompt."""

from collections.abc import Iterable

from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.llm.prompts import quoted


def numbered(lines: Iterable[tuple[int, str]]) -> str:
    return "\n".join(f"{number:4}| {line}" for number, line in lines)


def listing(file: SourceFile) -> str:
    """The file's name and numbered lines, fenced as data."""
    return quoted("SOURCE", f"File: {file.path}\n{numbered(file.numbered)}")
