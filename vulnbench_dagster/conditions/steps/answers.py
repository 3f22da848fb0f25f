"""The shape of a model's findings, for each kind of answer. None has a file: the harness knows the file."""

from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from vulnbench_dagster.core.brief import Brief
from vulnbench_dagster.core.findings import Finding, Verdict
from vulnbench_dagster.llm.replies import Reply

_LARGEST = 2**31 - 1


class Item(Reply):
    title: str
    description: str
    line: int
    severity: Literal["critical", "high", "medium", "low", "info"]
    verdict: Verdict
    confidence: float

    def finding(self) -> Finding:
        fields = self.model_dump()
        cwe = fields.get("cwe", 0)
        return Finding(
            line=self.line if 0 < self.line <= _LARGEST else None,
            cwes=(cwe,) if 0 < cwe <= _LARGEST else (),
            vuln_class=fields.get("vuln_class"),
            contract=fields.get("contract") or None,
            function=fields.get("function") or None,
            title=self.title,
            message=self.description,
            severity=self.severity,
            verdict=self.verdict,
            confidence=probability(self.confidence),
        )


def probability(value: float) -> float | None:
    """Servers do not enforce a range, and 85 might mean 0.85 or nothing."""
    return value if 0 <= value <= 1 else None


@cache
def findings_shape(brief: Brief, lead: str | None = None) -> type[Reply]:
    """`{"findings": [...]}`, after a text field named `lead` if one is given."""
    fields: dict[str, Any] = {"cwe": (int, Field(description="The number of the most specific CWE."))}
    if brief.answer != "cwe":
        fields = {"contract": (str, ...), "function": (str, ...)}
    if brief.answer == "class":
        fields["vuln_class"] = (Literal[(*brief.classes, "other")], ...)
    item = create_model("Finding", __base__=Item, **fields)
    first: dict[str, Any] = {lead: (str, ...)} if lead else {}
    return create_model("Review", __base__=Reply, **first, findings=(list[item], ...))


def findings_in(reply: Reply) -> list[Finding]:
    items: list[Item] = vars(reply)["findings"]
    return [item.finding() for item in items]
