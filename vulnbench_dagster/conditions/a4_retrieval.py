from typing import TYPE_CHECKING, Literal

from pydantic import Field

from vulnbench_dagster.analysis.cwe_catalog import VERSION
from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import CellFailed, ModelUnavailable
from vulnbench_dagster.core.findings import Finding, Outcome, UnitError
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.llm.prompts import prompt, quoted
from vulnbench_dagster.llm.session import Ask

if TYPE_CHECKING:
    from vulnbench_dagster.llm.embeddings import Embedder


class RetrievalKnobs(FileKnobs):
    k: int = Field(5, ge=1, le=100)
    """CWE entries shown with each file."""
    retriever: Literal["auto", "embedding", "lexical"] = "auto"
    """`lexical` is BM25. `auto` takes embeddings when Ollama has `embed_model`, and else BM25."""
    embed_model: str = Field("embeddinggemma", pattern=r"^\w[\w.:/-]*$")
    """The Ollama model that makes the embeddings."""


class Retrieval(Condition[RetrievalKnobs]):
    """The model reads each file after the entries of MITRE's whole CWE catalog that are nearest to it."""

    id = "A4"
    title = "Retrieved CWE entries"
    knobs = RetrievalKnobs

    def inputs(self, bench: Workbench[RetrievalKnobs]) -> object:
        embedder = _embedder(bench)
        return embedder and embedder.identity

    def detect(self, bench: Workbench[RetrievalKnobs]) -> Outcome:
        from vulnbench_dagster.analysis.retrieval import Embedding, Lexical

        embedder = _embedder(bench)
        try:
            retriever = Embedding(embedder) if embedder else Lexical()
        except UnitError as error:
            raise CellFailed(f"Cannot embed the CWE catalog: {error.reason}") from None
        bench.trace |= {
            "retriever": "embedding" if embedder else "lexical",
            "embed_model": embedder and embedder.identity,
            "cwe_version": VERSION,
            "cwe_entries": len(retriever.entries),
        }
        if bench.knobs.retriever == "auto" and not embedder:
            bench.notes.append(f"Retrieval used BM25, as no Ollama serves {bench.knobs.embed_model}.")
        guidance = prompt(__file__, "a4_retrieval.txt")

        def work(file: SourceFile, ask: Ask) -> list[Finding]:
            nearest = retriever.nearest(file, bench.knobs.k)
            entries = "\n".join(f"CWE-{entry.id} {entry.name}: {entry.description}" for entry in nearest)
            return review(
                ask, bench.brief, f"{quoted('CATALOG', entries)}\n\n{listing(file)}", guidance=guidance
            )

        return bench.each_file(work)


def _embedder(bench: Workbench[RetrievalKnobs]) -> "Embedder | None":
    from vulnbench_dagster.llm.embeddings import Embedder

    if bench.knobs.retriever == "lexical":
        return None
    try:
        return Embedder(bench.workspace, bench.knobs.embed_model)
    except ModelUnavailable:
        if bench.knobs.retriever == "embedding":
            raise
        return None
