"""Settings of providers and of single models, from `resources/providers.toml`."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel, ValidationError

from vulnbench_dagster.core.errors import BadInput, explain, unknown
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.declarations.axes import declared_models
from vulnbench_dagster.plumbing.files import read_toml

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
SHAPING = frozenset({"max_tokens", "temperature", "seed", "num_ctx", "think", "effort"})
"""The settings that shape a reply. Each provider sends some of them."""


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    max_tokens: int = Field(8192, ge=1)
    """Longest reply. One that reaches it ends its unit `truncated`."""
    temperature: float | None = Field(None, ge=0)
    """Ollama, OpenAI-compatible and Gemini; the server's default when not given."""
    seed: int = 42
    """Ollama. Each repeat adds one to it."""
    num_ctx: int = Field(32768, ge=1)
    """Ollama's context window. A longer prompt ends its unit `truncated`."""
    think: bool | Literal["low", "medium", "high", "max"] = False
    """Ollama: let a reasoning model think before it replies, or say how much."""
    effort: Effort | None = None
    """How much a model reasons, for all but Ollama."""
    base_url: str | None = Field(None, pattern=r"^https?://\S+$")
    """The server's address, in place of the provider's usual one."""
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The variable that holds the key. With `base_url`, no other key is ever sent."""
    region: str | None = Field(None, pattern=r"^[a-z0-9-]+$")
    """Bedrock and Vertex; else the environment's."""
    project: str | None = Field(None, pattern=r"^[\w.:-]+$")
    """Vertex's Google Cloud project; else the environment's."""
    concurrency: int | None = Field(None, ge=1, le=1024)
    """Calls in flight: 2 for Ollama and 8 for the others when not given. `--concurrency` overrides it."""
    timeout: float = Field(600, gt=0)
    """Seconds of silence after which a reply is given up."""
    attempts: int = Field(6, ge=1)
    """Tries of one call. A try that meets a rate limit counts half."""
    backoff: float = Field(0.25, ge=0)
    """Seconds before the first retry, doubled each time, unless the server sends Retry-After."""


def read_options(workspace: Workspace, names: Sequence[str], known: Collection[str]) -> Options:
    """The tables of these names, each overriding the one before. The last may be a declared model."""
    path, declared = workspace.resources / "providers.toml", declared_models(workspace)
    tables = read_toml(path, RootModel[dict[str, Options]]).root
    for name in tables.keys() - declared.keys():
        if not any(f"{name}:".startswith(f"{provider}:") for provider in known):
            raise unknown(f"provider in {path}:", name, known)
    chosen = [tables[name].model_dump(exclude_unset=True) for name in names if name in tables]
    for name, model in declared.items():
        try:
            Options(**(model.model_extra or {}))
        except ValidationError as error:
            raise BadInput(f"partitions/models.toml, [{name}]: {explain(error)}.") from None
    if names[-1] in declared:
        chosen.append(declared[names[-1]].model_extra or {})
    values: dict[str, Any] = {}
    for table in chosen:
        # The key of one server must not follow a model to another.
        values |= {"api_key_env": None} | table if "base_url" in table else table
    return Options(**values)
