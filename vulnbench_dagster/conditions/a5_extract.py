from typing import Literal

from pydantic import Field

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.listing import listing, numbered
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.findings import Finding, Outcome, UnitError
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.core.source import SourceFile, clip
from vulnbench_dagster.llm.prompts import prompt, quoted
from vulnbench_dagster.llm.replies import Reply
from vulnbench_dagster.llm.session import Ask


class ExtractKnobs(FileKnobs):
    reduce: bool = True
    """Extract the risky lines first. Without that, A5 sends exactly B3's requests."""
    max_chunk_bytes: int = Field(8000, ge=1)
    """Most bytes of extracted code shown to the judge. A longer extract's unit ends `truncated`."""
    on_empty: Literal["full", "skip"] = "full"
    """When nothing is extracted: judge the `full` file, or `skip` it as clean."""


class Portion(Reply):
    first_line: int
    last_line: int


class Extract(Reply):
    portions: list[Portion]


class ExtractThenJudge(Condition[ExtractKnobs]):
    """One call picks a file's risky lines, and a second reviews only those, under their own line numbers."""

    id = "A5"
    title = "Extract, then judge"
    knobs = ExtractKnobs

    def detect(self, bench: Workbench[ExtractKnobs]) -> Outcome:
        knobs = bench.knobs
        empty = set()

        def work(file: SourceFile, ask: Ask) -> list[Finding]:
            if knobs.reduce:
                if lines := _risky_lines(ask, file):
                    return _judge_extract(bench, ask, file, lines)
                empty.add(file.path)
                if knobs.on_empty == "skip":
                    return []
            return review(ask, bench.brief, listing(file))

        outcome = bench.each_file(work)
        bench.trace["nothing_extracted"] = len(empty)
        return outcome


def _risky_lines(ask: Ask, file: SourceFile) -> dict[int, str]:
    """The model names lines and we copy them, so it cannot rewrite the code or lose its place."""
    messages = [Message("system", prompt(__file__, "a5_extract.txt")), Message("user", listing(file))]
    spans = [sorted((each.first_line, each.last_line)) for each in ask(messages, Extract).portions]
    lines = {
        number: line
        for number, line in file.numbered
        if any(first <= number <= last for first, last in spans)
    }
    if spans and not lines:
        raise UnitError("malformed", "the extract names only lines that the file does not have")
    return lines


def _judge_extract(
    bench: Workbench[ExtractKnobs], ask: Ask, file: SourceFile, lines: dict[int, str]
) -> list[Finding]:
    code = "\n".join(lines.values())
    shown = clip(code, bench.knobs.max_chunk_bytes)
    rows = numbered(zip(lines, shown.split("\n"), strict=False))
    material = quoted("EXTRACT", f"File: {file.path}\n{rows}")
    found = review(ask, bench.brief, material, guidance=prompt(__file__, "a5_extract_judge.txt"))
    if shown != code:
        raise UnitError("truncated", "only the start of the extract was shown (max_chunk_bytes)", found)
    return found
