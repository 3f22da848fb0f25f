"""Keeps what a tool wrote, as the journal keeps a call, so that it is read again and not paid for again."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import write_atomically
from vulnbench_dagster.plumbing.secrets import secrets


class Run(BaseModel):
    output: str = Field("", exclude=True)
    source: str
    """Where the tool found its copy, for the paths in its output."""
    ran_at: datetime = Field(default_factory=now)
    calls: list[Call] = []
    """Those that the meter saw, without their texts."""
    problems: list[Unit] = []
    notes: list[str] = []
    masks: list[str] = []
    """The marks that stand for secrets in the kept output."""

    @property
    def file_name(self) -> str:
        return f"{self.ran_at:%Y%m%dT%H%M%S%f}.txt"


@dataclass(frozen=True)
class Runs:
    """Those of one tool on one copy of the source."""

    workspace: Workspace
    key: str

    def path_of(self, run: Run) -> Path:
        return self._folder / run.file_name

    def newest(self, since: datetime | None) -> Run | None:
        try:
            run = Run.model_validate_json((self._folder / "newest.json").read_bytes())
            run.output = self.path_of(run).read_bytes().decode()
        except (FileNotFoundError, ValidationError):
            return None
        # A secret may be a word or a path that the report holds by chance, and needs for its meaning.
        for secret, mask in _masks():
            if mask in run.masks:
                run.output = run.output.replace(mask, secret)
        return None if (since and run.ran_at < since) or not run.output.strip() else run

    def keep(self, run: Run) -> None:
        output, masks = run.output, []
        for secret, mask in _masks():
            if secret in output:
                output = output.replace(secret, mask)
                masks.append(mask)
        write_atomically(self.path_of(run), output)
        write_atomically(
            self._folder / "newest.json", run.model_copy(update={"masks": masks}).model_dump_json()
        )

    @property
    def _folder(self) -> Path:
        return self.workspace.state / "raw" / "tools" / self.key


def _masks() -> Iterator[tuple[str, str]]:
    """Each spelling of each secret. The few digits tell it from a later value of the same variable."""
    for secret, name in secrets().items():
        quoted = json.dumps(secret)[1:-1]
        for spelling in dict.fromkeys((secret, quoted, quoted.replace("/", "\\/"))):
            yield spelling, f"[{name} {fingerprint(spelling, length=3)}]"
