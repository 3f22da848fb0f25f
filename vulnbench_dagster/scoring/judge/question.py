"""The one question that a judge is asked, and the shape of its answer."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Self

from pydantic import WithJsonSchema, model_validator

from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.votes import Fit
from vulnbench_dagster.llm.prompts import prompt, quoted
from vulnbench_dagster.llm.replies import Reply


class Answer(Reply):
    explanation: str
    match: Fit
    finding: int | None


def shown(finding: Finding) -> dict[str, Any]:
    """Neither the tool's name nor its confidence: the judge is to weigh the account alone."""
    fields = {
        "title": finding.title or finding.rule_id,
        "file": finding.file,
        "line": finding.line,
        "contract": finding.contract,
        "function": finding.function,
        "location": finding.location,
        "description": finding.message,
    }
    return {name: value for name, value in fields.items() if value}


def question(label: Label, findings: Sequence[Finding]) -> list[Message]:
    batch = [{"number": number, **shown(finding)} for number, finding in enumerate(findings, 1)]
    truth = {"id": label.label_id, "title": label.title, "description": label.description}
    # The batch comes first, since it is what the questions of one round have in common.
    parts = (
        quoted(name, json.dumps(data, indent=1)) for name, data in (("FINDINGS", batch), ("TRUTH", truth))
    )
    return [Message("system", prompt(__file__, "question.txt")), Message("user", "\n\n".join(parts))]


@cache
def answer_shape(count: int) -> type[Answer]:
    """A match with a finding that was not shown is malformed, so the journal never reuses it."""
    numbers = list(range(1, count + 1))

    class Judgement(Answer):
        finding: Annotated[int | None, WithJsonSchema({"type": "integer", "enum": numbers})]

        @model_validator(mode="after")
        def _was_shown(self) -> Self:
            if self.finding not in numbers:
                if self.match != "none":
                    raise ValueError(f"finding {self.finding} was not shown")
                self.finding = None
            return self

    return Judgement
