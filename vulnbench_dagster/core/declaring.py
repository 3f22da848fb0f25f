"""Edits the TOML files in which users declare things. Their comments and layout stay."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.files import read_text, write_atomically
from vulnbench_dagster.core.workspace import Workspace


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
