"""The commands that a workspace declares in `resources/tools.toml`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, RootModel, field_validator, model_validator

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.evaluation import DetectorKind
from vulnbench_dagster.core.source import LANGUAGES
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.meter.apis import ApiName
from vulnbench_dagster.plumbing.files import read_toml

# The id names Dagster assets. Two characters are left to the built-in conditions.
_TOOL_ID = re.compile(r"[A-Za-z][A-Za-z0-9_]{2,39}")
Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Variable = Annotated[str, Field(pattern=r"^[^\x00=]+$")]


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    command: list[Argument]
    title: str = ""
    kind: DetectorKind | None = None
    timeout: float = Field(1800, gt=0, le=1_000_000)
    exit_codes: list[int] = [0]
    languages: list[str] = []
    version_command: list[Argument] = []
    files: list[Argument] = []
    env: dict[Variable, Argument] = {}
    pass_env: list[Variable] = []
    free: bool = False
    apis: list[ApiName] = []
    network: bool = False
    sandbox: bool | None = None
    image: Argument = ""

    @model_validator(mode="before")
    @classmethod
    def _on_its_base(cls, table: Any) -> Any:
        if not isinstance(table, dict) or "base" not in table:
            return table
        own, agents = dict(table), ready_agents()
        if not isinstance(name := own.pop("base"), str) or name not in agents:
            raise ValueError(f"the base {name!r} is none of {', '.join(agents)}")
        if own.get("sandbox") is False and "command" not in own:
            raise ValueError(f"{name} runs commands unasked, so it cannot go without the sandbox")
        base = agents[name]
        env = {"env": base.get("env", {}) | own["env"]} if isinstance(own.get("env"), dict) else {}
        return base | own | env

    @model_validator(mode="after")
    def _runs_nothing_outside_its_image(self) -> Self:
        if self.image and (self.sandbox is False or self.version_command):
            raise ValueError("an image is the sandbox and the version, so leave out those keys")
        return self

    @field_validator("command", "version_command", mode="before")
    @classmethod
    def _no_shell(cls, command: object) -> object:
        if isinstance(command, str):
            raise ValueError('no shell is used, so give a list, such as ["tool", "{source}", "{output}"]')
        return command

    @field_validator("command")
    @classmethod
    def _reads_the_source(cls, command: list[str]) -> list[str]:
        if not any("{source}" in argument or "{task}" in argument for argument in command[1:]):
            raise ValueError("one argument must hold {source} or {task}")
        return command

    @field_validator("languages")
    @classmethod
    def _known(cls, languages: list[str]) -> list[str]:
        if strange := set(languages).difference(LANGUAGES):
            raise ValueError(f"{min(strange)!r} is none of {', '.join(LANGUAGES)}")
        return languages

    @property
    def takes_model(self) -> bool:
        return bool(self.apis) or self.uses("model", "model_name", "meter", "api")

    @property
    def is_entrusted(self) -> bool:
        """With a model or a key."""
        return self.takes_model or bool(self.pass_env)

    @property
    def is_sandboxed(self) -> bool:
        return self.is_entrusted or bool(self.image) if self.sandbox is None else self.sandbox

    @property
    def reaches_out(self) -> bool:
        return self.network or not self.is_sandboxed

    @property
    def may_spend_unseen(self) -> bool:
        return self.is_entrusted and self.reaches_out and not self.free

    @property
    def behaviour(self) -> dict[str, object]:
        """What can change its output. Defaults are left out, so that a new key reruns no tool."""
        names = {"command", "exit_codes", "env", "pass_env", "apis", "network", "sandbox", "image"}
        return self.model_dump(include=names, exclude_defaults=True)

    def uses(self, *placeholders: str) -> bool:
        texts = [*self.command, *self.env.values()]
        return any(f"{{{name}}}" in text for text in texts for name in placeholders)


@cache
def ready_agents() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("agents.toml").read_text(encoding="utf-8"))


def declared_tools(workspace: Workspace) -> dict[str, Tool]:
    path = workspace.resources / "tools.toml"
    tools = read_toml(path, RootModel[dict[str, Tool]]).root
    for name in tools:
        if not _TOOL_ID.fullmatch(name):
            raise BadInput(
                f"{path}: {name!r} cannot name a tool. Use 3 to 40 letters, digits and _, a letter first."
            )
    return tools
