"""Edits the TOML files in which users declare things. Their comments and layout stay."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_text, write_atomically


@contextmanager
def editing(workspace: Workspace, path: Path) -> Iterator[tomlkit.TOMLDocument]:
    """The file is written when the block ends without an error."""
    with workspace.lock("declarations"):
        try:
            document = tomlkit.parse(read_text(path) if path.exists() else "")
        except TOMLKitError as error:
            raise BadInput(f"{path} is not valid TOML: {error}.") from error
        yield document
        write_atomically(path, document.as_string())


def remove_table(document: tomlkit.TOMLDocument, name: str) -> None:
    """tomlkit counts the comments above the next table as part of this one. They stay."""
    position = [key and key.key for key, _ in document.body].index(name)
    lines = document.body[position][1].as_string().splitlines(keepends=True)
    below = list(takewhile(lambda line: line.lstrip().startswith("#"), reversed(lines)))
    del document[name]
    document.body[position] = (None, tomlkit.ws("".join(reversed(below))))
