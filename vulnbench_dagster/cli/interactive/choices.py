"""What the user has answered so far, as the options and the command line of a run."""

import json
import shlex
from dataclasses import dataclass, field
from typing import Any

from vulnbench_dagster.cli.commands.doctor import DoctorOptions
from vulnbench_dagster.cli.doctoring import checks_for
from vulnbench_dagster.cli.run_options import RunOptions
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.pipeline.preflight import Check


@dataclass
class Choices:
    workspace: Workspace
    models: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    conditions: list[Condition[Any]] = field(default_factory=list)
    url: str | None = None
    judge: str | None = None
    sample: int | None = None
    sample_seed: int | None = None
    knobs: dict[str, Any] = field(default_factory=dict)
    """Never a secret one: those are in the environment."""
    budget: float | None = None

    def options(self) -> RunOptions:
        return RunOptions(**self._flags())

    def checks(self) -> list[Check]:
        flags = {name: value for name, value in self._flags().items() if hasattr(DoctorOptions(), name)}
        return checks_for(self.workspace, DoctorOptions(**flags))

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
