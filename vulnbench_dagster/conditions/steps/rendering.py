"""A model reviews what a parser makes of each file, and never sees the text itself."""

from collections.abc import Callable
from typing import Any

from vulnbench_dagster.conditions.merging import over_parts
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.errors import NotApplicable
from vulnbench_dagster.core.findings import Finding, Outcome
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.importers.unparsed import unparsed_notes
from vulnbench_dagster.llm.prompts import quoted
from vulnbench_dagster.llm.session import Ask


def review_renderings(
    bench: Workbench[Any], render: Callable[[str, str], str], *, label: str, guidance: str, cap_knob: str
) -> Outcome:
    """`render` takes a text and its grammar. `cap_knob` names the knob that limits one prompt."""
    from vulnbench_dagster.analysis.languages import grammar_of
    from vulnbench_dagster.analysis.splitting import parts_of

    cap: int = getattr(bench.knobs, cap_knob)
    unparsed = set()

    def work(file: SourceFile, ask: Ask) -> list[Finding]:
        grammar = grammar_of(file.path)
        if grammar is None:
            unparsed.add(file.path)
            return []

        def review_part(text: str, ask: Ask) -> list[Finding]:
            return review(ask, bench.brief, quoted(label, f"File: {file.path}\n{text}"), guidance=guidance)

        whole = render("\n" * (file.first_line - 1) + file.text, grammar)
        parts = [whole] if len(whole) <= cap else [part.text for part in parts_of(SourceFile("", whole), cap)]
        return over_parts(parts, review_part, ask)

    outcome = bench.each_file(work)
    if len(unparsed) == len(bench.view.files):
        raise NotApplicable("There is no grammar for any file of the target.")
    bench.notes += unparsed_notes("This condition", unparsed)
    return outcome
