"""Reading users' files with clear errors, and writing ours so that a crash leaves no half."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from vulnbench_dagster.core.errors import BadInput, explain

if TYPE_CHECKING:
    from pydantic import BaseModel

MAX_INPUT_BYTES = 1_000_000_000

Shape = TypeVar("Shape", bound="BaseModel")


def read_bytes(path: Path) -> bytes:
    """A file of at most `MAX_INPUT_BYTES`."""
    with _reading(path):
        return path.read_bytes()


def read_text(path: Path) -> str:
    """The same, in UTF-8."""
    with _reading(path):
        return path.read_text(encoding="utf-8-sig")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.stat().st_size > MAX_INPUT_BYTES:
            raise BadInput(f"{path} is larger than the limit of 1 GB.")
        yield
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


def parse_json(text: str, origin: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{origin} is not valid JSON, or is cut off: {error}.") from error


def read_toml(path: Path, shape: type[Shape]) -> Shape:
    """A configuration file. One that does not exist gives the defaults."""
    import tomllib

    from pydantic import ValidationError  # `sql` and `list` start without it

    try:
        return shape.model_validate(tomllib.loads(read_text(path)) if path.exists() else {})
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise BadInput(f"{path}: {explain(error)}.") from error


def sync(path: Path) -> None:
    """Flush a file or a folder to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: str | bytes, drafts: Path | None = None) -> None:
    """The draft is made in `drafts`, or else beside the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = (drafts or path.parent) / f".{uuid.uuid4().hex}.tmp"
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path | None) -> None:
    """Refuse an output path before the work whose result it should hold."""
    if path is None:
        return
    existing = next(folder for folder in path.absolute().parents if folder.exists())
    if path.is_dir() or not existing.is_dir() or not os.access(existing, os.W_OK):
        raise BadInput(f"Cannot write a file at {path}.")


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=2, default=str) + "\n")
