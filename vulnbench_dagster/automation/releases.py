"""The record of what providers have listed, and of how far each new release has come."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_text, write_atomically

Stage = Literal["smoke", "race", "matrix", "done", "rejected", "beaten"]


class Release(BaseModel):
    digest: str = ""
    stage: Stage = "smoke"
    """`smoke`, `race` and `matrix` name the work that comes next."""
    note: str = ""


class Releases(BaseModel):
    listed: dict[str, dict[str, str]] = {}
    """By provider: each model that it has ever listed, with its newest digest."""
    found: dict[str, Release] = {}
    """By model spec."""

    def at(self, stage: Stage) -> list[str]:
        return [spec for spec, release in self.found.items() if release.stage == stage]


def read_releases(workspace: Workspace) -> Releases:
    path = _path(workspace)
    try:
        return Releases.model_validate_json(read_text(path)) if path.exists() else Releases()
    except ValidationError:
        raise BadInput(f"{path} is damaged. Delete it, and discovery starts from today's lists.") from None


@contextmanager
def changing_releases(workspace: Workspace) -> Iterator[Releases]:
    with workspace.lock("releases"):
        releases = read_releases(workspace)
        yield releases
        write_atomically(_path(workspace), releases.model_dump_json(indent=1))


def set_stage(workspace: Workspace, spec: str, stage: Stage, note: str = "") -> None:
    with changing_releases(workspace) as releases:
        if release := releases.found.get(spec):
            release.stage, release.note = stage, note


def _path(workspace: Workspace) -> Path:
    return workspace.state / "releases.json"
