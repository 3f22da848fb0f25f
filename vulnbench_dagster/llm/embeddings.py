"""Embeddings from Ollama, kept in the workspace so that no text is embedded twice."""

import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.llm.retries import retrying
from vulnbench_dagster.plumbing.files import write_atomically
from vulnbench_dagster.providers import open_provider
from vulnbench_dagster.providers.failures import Transient
from vulnbench_dagster.providers.ollama_local import Ollama

_TEXTS_PER_REQUEST = 64


class Embedder:
    def __init__(self, workspace: Workspace, name: str) -> None:
        """Raises `ModelUnavailable` when there is no server, or it lacks the model."""
        self.workspace = workspace
        self.ollama = Ollama(name, open_provider(workspace, f"{Ollama.prefix}:{name}").options)
        try:
            # One try: most workspaces have no Ollama, and should not wait to learn it.
            self.identity = self.ollama.identity()
        except (Transient, UnitError) as failure:
            raise ModelUnavailable(str(failure)) from None

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each text. Raises `UnitError` when the server does not give them."""
        starts = range(0, len(texts), _TEXTS_PER_REQUEST)
        return np.concatenate([self._cached(texts[start : start + _TEXTS_PER_REQUEST]) for start in starts])

    def _cached(self, texts: Sequence[str]) -> NDArray[np.float32]:
        path = self.workspace.folder("embeddings") / f"{fingerprint(self.identity, texts, length=32)}.npy"
        if not path.exists():
            content = io.BytesIO()
            np.save(content, self._fetch(texts))
            write_atomically(path, content.getvalue())
        return np.asarray(np.load(path))

    def _fetch(self, texts: Sequence[str]) -> NDArray[np.float32]:
        try:
            rows = retrying(self.ollama.options)(self.ollama.embed, texts)
        except Transient as failure:
            raise UnitError("failed", f"no embedding: {failure}") from None
        return np.array(rows, dtype=np.float32)
