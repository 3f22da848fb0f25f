"""What the user has answered so far, as the keywords and the command line of a run."""

from __future__ import annotations

import json
import shlex
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from vulnbench_dagster.api.menus import Menus
from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.flags import keywords
from vulnbench_dagster.cli.render.terminal import Lines
from vulnbench_dagster.core.progress import Progress

if TYPE_CHECKING:
    from vulnbench_dagster.conditions.base import Condition
    from vulnbench_dagster.doctor.checks import Check


@dataclass
class Choices:
    models: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    conditions: list[Condition[Any]] = field(default_factory=list)
    url: str | None = None
    judge: str | None = None
    sample: int | None = None
    sample_seed: int | None = None
    knobs: dict[str, Any] = field(default_factory=dict)
    """Never a secret one: those are among the keys."""
    keys: dict[str, str] = field(default_factory=dict, repr=False)
    budget: float | None = None

    @cached_property
    def menus(self) -> Menus:
        return Menus(self.workspace())

    def workspace(self, progress: Progress | None = None) -> Workspace:
        return Workspace(keys=self.keys, progress=progress or Lines())

    def keywords(self, *without: str) -> dict[str, Any]:
        return keywords(SimpleNamespace(**self._flags()), *without)

    def checks(self) -> list[Check]:
        return self.workspace().doctor(call=False, **self.keywords("sample", "sample_seed", "budget"))

    def command(self) -> str:
        words = ["vulnbench", "run"]
        for name, value in self._flags().items():
            words += [f"--{name.replace('_', '-')}", *(value if isinstance(value, list) else [str(value)])]
        return shlex.join(words)

    def _flags(self) -> dict[str, Any]:
        flags = {
            "target": self.targets,
            "condition": [condition.id for condition in self.conditions],
            "model": self.models if any(condition.uses_model for condition in self.conditions) else [],
            "url": self.url,
            "judge": self.judge,
            "sample": self.sample,
            "sample_seed": self.sample_seed,
            "config": json.dumps(self.knobs) if self.knobs else None,
            "budget": self.budget,
        }
        return {name: value for name, value in flags.items() if value not in (None, [])}
