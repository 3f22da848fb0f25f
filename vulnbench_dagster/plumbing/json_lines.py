"""A file for git: one record a line, under a line that says what they are."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain
from vulnbench_dagster.plumbing.files import Shape, read_text, write_atomically


def read_records(path: Path, heading: str, shape: type[Shape]) -> list[Shape]:
    """A file that does not exist yet has none."""
    lines = read_text(path).split("\n") if path.exists() else []
    records = []
    for number, line in enumerate(lines, 1):
        if line.strip() not in ("", _first_line(heading)):
            try:
                records.append(shape.model_validate_json(line))
            except ValidationError as error:
                raise BadInput(f"{path}, line {number}: {explain(error)}.") from error
    return records


def write_records(path: Path, heading: str, records: Iterable[BaseModel]) -> None:
    lines = (each.model_dump_json(exclude_defaults=True) for each in records)
    write_atomically(path, "\n".join([_first_line(heading), *lines, ""]))


def _first_line(heading: str) -> str:
    return json.dumps({heading: 1})
