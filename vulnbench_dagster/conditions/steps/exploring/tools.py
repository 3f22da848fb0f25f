"""The tools of an agent. A class is one tool: its fields are the arguments that the model is told of."""

import posixpath
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, Field, ValidationError

from vulnbench_dagster.conditions.steps.exploring.searching import matching_lines
from vulnbench_dagster.conditions.steps.repository import Repository
from vulnbench_dagster.core.chat import Tool, ToolCall
from vulnbench_dagster.core.errors import explain
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.core.tool_use import ToolUse
from vulnbench_dagster.llm.conversation import RESULT_CHARACTERS
from vulnbench_dagster.llm.prompts import quoted

_WIDEST_LINE = 2000
_WIDEST_MATCH = 300
_FILES_LISTED = 150
_PARSED = "It reads Java, JavaScript, TypeScript, PHP, Python and Solidity. For other languages, use search."
_ROOM = RESULT_CHARACTERS - 500  # the rest is for the markers and a last remark


@dataclass(frozen=True)
class Row:
    """A piece of a result, which is given whole or not at all."""

    text: str
    file: str | None = None
    """Whose code it shows."""
    line: int = 0


class Action(BaseModel):
    tool: ClassVar[str]
    description: ClassVar[str]
    """Not a docstring, since the condition's version must follow it."""

    @abstractmethod
    def rows(self, repository: Repository) -> Iterable[Row]: ...

    def remark(self, first_left_out: Row) -> str:
        return "There is more. Narrow the request to see it."


class ListFiles(Action):
    tool = "list_files"
    description = "List the files under a folder. Where they are many, its subfolders stand for theirs."

    path: str | None = Field(None, description="A folder. By default, the whole project.")

    def rows(self, repository: Repository) -> Iterable[Row]:
        paths = _files_under(repository, folder := _tidy(self.path))
        if len(paths) <= _FILES_LISTED:
            return map(Row, paths)
        base = posixpath.commonpath(paths) or folder
        depth = base.count("/") + 2 if base else 1
        counts = Counter("/".join(path.split("/")[:depth]) for path in paths)
        return (Row(name if name in paths else f"{name}/ ({count} files)") for name, count in counts.items())


class Search(Action):
    tool = "search"
    description = "Find the lines that match a regular expression."

    pattern: str = Field(min_length=1, max_length=500, description="RE2 syntax. (?i) ignores case.")
    path: str | None = Field(None, description="A file or folder. By default, the whole project.")

    def rows(self, repository: Repository) -> Iterable[Row]:
        _files_under(repository, folder := _tidy(self.path))
        return _matches(matching_lines(self.pattern, repository.files(folder)))


class ReadFile(Action):
    tool = "read_file"
    description = "Read a file, with line numbers. A long one is given in pieces."

    path: str = Field(description="From the project's root.")
    start_line: int | None = Field(None, description="By default, the first.")
    end_line: int | None = Field(None, description="By default, the last.")

    def rows(self, repository: Repository) -> Iterator[Row]:
        file = repository.read(_tidy(self.path))
        first, lines = max(1, self.start_line or 1), file.lines
        last = min(self.end_line, len(lines)) if self.end_line and self.end_line > 0 else len(lines)
        if first > last:
            raise UnitError("failed", f"no line is in that range; the file has {len(lines)}")
        yield from _excerpt(file, range(first, last + 1))

    def remark(self, first_left_out: Row) -> str:
        return f"The file goes on. Ask with start_line {first_left_out.line} for more."


class FindDefinition(Action):
    tool = "find_definition"
    description = f"Show the code that defines a function, method, class, variable or setting. {_PARSED}"

    name: str = Field(min_length=1, max_length=200, description="The name alone, with no arguments.")

    def rows(self, repository: Repository) -> Iterator[Row]:
        from vulnbench_dagster.analysis.symbols.settings import KEYED, entries_of

        index = repository.index
        for each in index.definitions(_bare(self.name), repository.own_case):
            yield from _excerpt(index.read(each.path), range(each.first_line, each.last_line + 1))
        for file in (index.read(path) for path in index.files if path.endswith(KEYED)):
            if lines := entries_of(file).get(self.name):
                yield from _excerpt(file, sorted(lines))

    def remark(self, first_left_out: Row) -> str:
        return "There is more. Use search or read_file to see it."


class FindUses(Action):
    tool = "find_uses"
    description = f"Find the lines whose code uses a name. {_PARSED}"

    name: str = Field(min_length=1, max_length=200, description="The name alone, with no arguments.")

    def rows(self, repository: Repository) -> Iterable[Row]:
        index = repository.index
        uses = index.uses(_bare(self.name), repository.own_case)
        return _matches((use.path, use.line, index.read(use.path).lines[use.line - 1]) for use in uses)


def _parameters(action: type[Action]) -> dict[str, Any]:
    """In the plainest form: Ollama and some other servers know no `anyOf` in a tool's parameters."""
    schema = action.model_json_schema()
    properties = {
        name: {"type": field.get("anyOf", [field])[0]["type"], "description": field["description"]}
        for name, field in schema["properties"].items()
    }
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


_ACTIONS: dict[str, type[Action]] = {
    each.tool: each for each in (ListFiles, Search, ReadFile, FindDefinition, FindUses)
}
TOOLS = tuple(Tool(name, each.description, _parameters(each)) for name, each in _ACTIONS.items())


def run_tool(repository: Repository, call: ToolCall) -> ToolUse:
    """A mistake of the model's is a result like any other, so that it can try again."""
    try:
        if call.name not in _ACTIONS:
            raise UnitError("failed", f"the tools are {', '.join(_ACTIONS)}")
        action = _ACTIONS[call.name].model_validate_json(call.arguments.strip() or "{}")
        rows, remark = _fitting(action, action.rows(repository))
    except (UnitError, ValidationError) as error:
        reason = _clipped(error.reason if isinstance(error, UnitError) else explain(error), _WIDEST_MATCH)
        return ToolUse(tool=call.name, arguments=call.arguments, result=f"Error: {reason}.", is_error=True)
    text = quoted("RESULT", "\n".join(row.text for row in rows)) if rows else "Nothing was found."
    shown = tuple(map(repository.view.reveal_unit, dict.fromkeys(row.file for row in rows if row.file)))
    return ToolUse(
        tool=call.name,
        arguments=call.arguments,
        result=f"{text}\n{remark}".strip(),
        opened=shown[0] if isinstance(action, ReadFile) else None,
        shown=shown,
    )


def _fitting(action: Action, rows: Iterable[Row]) -> tuple[list[Row], str]:
    kept: list[Row] = []
    size = 0
    for row in rows:
        if (size := size + len(row.text) + 1) > _ROOM:
            return kept, action.remark(row)
        kept.append(row)
    return kept, ""


def _excerpt(file: SourceFile, numbers: Iterable[int]) -> Iterator[Row]:
    lines = file.lines
    yield Row(f"File: {file.path}")
    for number in numbers:
        if number <= len(lines):  # a definition that does not parse may end past the last line
            yield Row(f"{number:4}| {_clipped(lines[number - 1], _WIDEST_LINE)}", file.path, number)


def _bare(name: str) -> str:
    """Models also write `Store.find(q)` and `$level`."""
    words: list[str] = re.findall(r"\w+", name.partition("(")[0])
    return words[-1] if words else name


def _matches(lines: Iterable[tuple[str, int, str]]) -> Iterator[Row]:
    return (
        Row(f"{path}:{line}: {_clipped(text.strip(), _WIDEST_MATCH)}", path) for path, line, text in lines
    )


def _files_under(repository: Repository, folder: str) -> list[str]:
    if not (paths := repository.under(folder)):
        raise UnitError("failed", "there is no such file or folder in the project")
    return paths


def _tidy(path: str | None) -> str:
    """The root is empty. A path that leads elsewhere keeps its `..` or `/`, and so names no file."""
    tidy = posixpath.normpath(path or ".")
    return "" if tidy in (".", "/") else tidy


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[:width]}…"
