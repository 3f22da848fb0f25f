"""A model reviews one piece of code. This is all of B3, and the last step of most other conditions."""

from collections.abc import Sequence

from vulnbench_dagster.conditions.steps.answers import findings_in, findings_shape
from vulnbench_dagster.core.brief import Brief, task_in
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.llm.prompts import prompt
from vulnbench_dagster.llm.session import Ask


def review(
    ask: Ask,
    brief: Brief,
    material: str,
    *,
    guidance: str = "",
    examples: Sequence[Message] = (),
    lead: str | None = None,
) -> list[Finding]:
    """`material` is already fenced. `guidance` and `examples` join the prefix that all units share."""
    system = "\n\n".join(filter(None, [instructions(brief), guidance]))
    messages = [Message("system", system), *examples, Message("user", material)]
    return findings_in(ask(messages, findings_shape(brief, lead)))


def instructions(brief: Brief) -> str:
    task = task_in(brief, prompt(__file__, "review.txt"))
    return f"{task}\n\n{prompt(__file__, 'review_format.txt', answer=how_to_name(brief))}"


def how_to_name(brief: Brief) -> str:
    return prompt(__file__, f"review_{brief.answer}.txt", classes=", ".join(brief.classes))
