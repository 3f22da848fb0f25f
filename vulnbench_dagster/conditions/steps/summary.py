"""A model describes a file's structure without judging it."""

from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.llm.prompts import prompt, quoted
from vulnbench_dagster.llm.replies import Reply
from vulnbench_dagster.llm.session import Ask


class Summary(Reply):
    purpose: str
    inputs: list[str]
    sensitive_operations: list[str]
    safeguards: list[str]
    flows: list[str]


def summarize(ask: Ask, file: SourceFile) -> str:
    """As compact JSON."""
    messages = [Message("system", prompt(__file__, "summary.txt")), Message("user", listing(file))]
    return ask(messages, Summary).model_dump_json()


def with_summary(summary: str, file: SourceFile) -> str:
    """A summary can repeat what the source told it to say, so it is fenced as data too."""
    return f"{quoted('SUMMARY', summary)}\n\n{listing(file)}"
