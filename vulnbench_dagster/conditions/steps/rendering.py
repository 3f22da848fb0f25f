"""A model reviews what a parser makes of each file, and never sees the text itself."""

from collections.abc import Callable
from typing import Any

from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Finding, Outcome, UnitError
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.llm.prompts import quoted
from vulnbench_dagster.llm.session import Ask


def review_renderings(
    bench: Workbench[Any], render: Callable[[str, str], str], *, label: str, guidance: str, cap_knob: str
) -> Outcome:
    """`render` takes a text and its grammar. `cap_knob` names the knob that limits what it returns."""
    from vulnbench_dagster.analysis.languages import grammar_of

    cap: int = getattr(bench.knobs, cap_knob)

    def work(file: SourceFile, ask: Ask) -> list[Finding]:
        grammar = grammar_of(file.path)
        if grammar is None:
            raise UnitError("skipped", f"there is no grammar for {file.language or 'this language'}")
        rendering = render(file.text, grammar)
        material = quoted(label, f"File: {file.path}\n{rendering[:cap]}")
        found = review(ask, bench.brief, material, guidance=guidance)
        if len(rendering) > cap:
            raise UnitError(
                "truncated", f"only {cap} of {len(rendering)} characters were shown ({cap_knob})", found
            )
        return found

    return bench.each_file(work)
