"""A target: a code base, perhaps a running URL, and its ground truth."""

import re
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from vulnbench_dagster.core.errors import BadInput

# Dagster accepts any dynamic partition key, but cannot run one that holds `|`, `,` or a bracket.
_KEY = re.compile(r"\w[\w.:/@+-]{0,199}")


def check_key(what: str, key: str) -> str:
    """Refuse a name that cannot be a partition key. A key is never used as a path."""
    if not _KEY.fullmatch(key) or ".." in key:
        raise BadInput(
            f"{key!r} cannot name a {what}: start with a letter or digit, "
            "and use up to 200 letters, digits and . _ - : / @ + (no '..')."
        )
    return key


class Target(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    ground_truth: Path
    source: Path | None = None
    commit: str | None = Field(None, pattern=r"^([0-9a-fA-F]{7,40}|HEAD)$")
    """The commit of `source` that the labels describe. Source that has moved since is refused."""
    kind: str | None = None
    """Label format; recognised by content when not given."""
    url: str | None = None
    only: tuple[str, ...] = ()
    """The cases, or the project, to take from labels that hold more."""
    include: tuple[str, ...] = ()
    """Globs over paths from `source`. When given, only files that match are examined."""
    exclude: tuple[str, ...] = ()
    blind: bool | None = None
    """Whether detectors see blinded source by default; the label format decides when not given."""
    model_labelled: bool = False
    """A model wrote or mapped the labels, and their format has no place to say so."""
    partial: bool = False
    """Real bugs may lack a label, and the labels' format has no place to say so."""
    published: date | None = None
    """When the bugs became public, to set against a model's training cut-off."""
    knobs: dict[str, Any] = {}
    """Knob values for this target. Those of a launch override them."""

    @field_validator("name")
    @classmethod
    def _usable_as_key(cls, name: str) -> str:
        return check_key("target", name)
