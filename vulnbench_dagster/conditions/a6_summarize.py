from typing import Literal

from pydantic import Field

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.steps.summary import summarize, with_summary
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Finding, Outcome, UnitError
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.core.source import SourceFile, clip
from vulnbench_dagster.llm.prompts import prompt
from vulnbench_dagster.llm.session import Ask


class SummarizeKnobs(FileKnobs):
    summarize: bool = True
    """Summarize each file first. Without that, A6 sends exactly B3's requests."""
    on_malformed: Literal["code_only", "skip"] = "code_only"
    """When a summary cannot be parsed: judge the code alone, or `skip` the file, which is then not ok."""
    max_summary_bytes: int = Field(6000, ge=1)
    """Most bytes of the summary's JSON shown to the judge."""


class SummarizeThenJudge(Condition[SummarizeKnobs]):
    """One call summarizes a file's structure, and a second reviews the file with that summary."""

    id = "A6"
    title = "Summarize, then judge"
    knobs = SummarizeKnobs

    def detect(self, bench: Workbench[SummarizeKnobs]) -> Outcome:
        knobs = bench.knobs
        unsummarized = set()

        def summary_of(file: SourceFile, ask: Ask) -> str | None:
            try:
                return summarize(ask, file)
            except UnitError as error:
                if knobs.on_malformed == "skip" or error.status not in ("malformed", "truncated"):
                    raise
                unsummarized.add(file.path)
                return None

        def work(file: SourceFile, ask: Ask) -> list[Finding]:
            if knobs.summarize and (summary := summary_of(file, ask)):
                material = with_summary(clip(summary, knobs.max_summary_bytes), file)
                return review(ask, bench.brief, material, guidance=prompt(__file__, "a6_summarize.txt"))
            return review(ask, bench.brief, listing(file))

        outcome = bench.each_file(work)
        bench.trace["without_summary"] = len(unsummarized)
        if unsummarized:
            bench.notes.append(
                f"{len(unsummarized)} file(s) got no usable summary and were judged without one."
            )
        return outcome
