"""Settings of providers and of single models, from `resources/providers.toml`."""

from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel

from vulnbench_dagster.core.errors import unknown
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_toml


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    max_tokens: int = Field(8192, ge=1)
    """Longest reply. One that reaches it ends its unit `truncated`."""
    temperature: float | None = Field(None, ge=0)
    """Ollama and OpenAI-compatible; the server's default when not given."""
    seed: int = 42
    """Ollama. Each repeat adds one to it."""
    num_ctx: int = Field(32768, ge=1)
    """Ollama's context window. A longer prompt ends its unit `truncated`."""
    think: bool = False
    """Ollama: let a reasoning model think before it replies."""
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    """Anthropic and OpenAI-compatible reasoning effort."""
    concurrency: int | None = Field(None, ge=1, le=1024)
    """Calls in flight: 2 for Ollama and 8 for the others when not given. `--concurrency` overrides it."""
    timeout: float = Field(600, gt=0)
    """Seconds to wait for one reply."""
    attempts: int = Field(6, ge=1)
    """Tries of one call. A try that meets a rate limit counts half."""
    backoff: float = Field(0.25, ge=0)
    """Seconds before the first retry, doubled each time, unless the server sends Retry-After."""


def read_options(workspace: Workspace, prefix: str, spec: str, known: Collection[str]) -> Options:
    """A table named for a model spec overrides the one named for its provider's prefix."""
    path = workspace.resources / "providers.toml"
    tables = read_toml(path, RootModel[dict[str, Options]]).root
    for name in tables:
        if not any(f"{name}:".startswith(f"{provider}:") for provider in known):
            raise unknown(f"provider in {path}:", name, known)
    chosen = [tables[name].model_dump(exclude_unset=True) for name in (prefix, spec) if name in tables]
    return Options(**{key: value for table in chosen for key, value in table.items()})
