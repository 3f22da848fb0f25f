from pydantic import Field

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.listing import listing, numbered
from vulnbench_dagster.conditions.steps.repository import Repository, consulted
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Finding, Outcome
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.llm.forecast import CHARACTERS_PER_TOKEN
from vulnbench_dagster.llm.prompts import prompt, quoted
from vulnbench_dagster.llm.session import Ask


class RelatedCodeKnobs(FileKnobs):
    context_tokens: int = Field(2000, ge=0)
    """Most tokens of other files in one prompt, as estimated from their length."""
    context_depth: int = Field(3, ge=1, le=10)
    """How many references are followed in a row. 1 gives only what the file itself refers to."""


class RelatedCode(Condition[RelatedCodeKnobs]):
    """The model reads each file with the definitions and configuration that it refers to."""

    id = "A10"
    title = "Related code"
    knobs = RelatedCodeKnobs

    def inputs(self, bench: Workbench[RelatedCodeKnobs]) -> object:
        return consulted(bench.view)

    def detect(self, bench: Workbench[RelatedCodeKnobs]) -> Outcome:
        from vulnbench_dagster.analysis.languages import grammar_of
        from vulnbench_dagster.analysis.symbols.references import References
        from vulnbench_dagster.analysis.symbols.related import related_to

        references = References(Repository(bench.view).index)
        cap = round(bench.knobs.context_tokens * CHARACTERS_PER_TOKEN)
        guidance = prompt(__file__, "a10_related_code.txt")
        helped, capped = set(), set()

        def work(file: SourceFile, ask: Ask) -> list[Finding]:
            related = related_to(file, references, cap=cap, depth=bench.knobs.context_depth)
            if related.left_out:
                capped.add(file.path)
            if not related.lines:
                return review(ask, bench.brief, listing(file))
            helped.add(file.path)
            excerpts = "\n\n".join(
                f"From {path}:\n{numbered(sorted(lines.items()))}" for path, lines in related.lines.items()
            )
            material = f"{quoted('CONTEXT', excerpts)}\n\n{listing(file)}"
            return review(ask, bench.brief, material, guidance=guidance)

        outcome = bench.each_file(work)
        bench.trace |= {"files_with_context": len(helped), "files_at_cap": len(capped)}
        if capped:
            bench.notes.append(f"For {len(capped)} file(s), not all related code fitted in context_tokens.")
        if unparsed := sum(not grammar_of(path) for path in bench.view.files):
            bench.notes.append(f"{unparsed} file(s) are in a language with no grammar, and were read alone.")
        return outcome
