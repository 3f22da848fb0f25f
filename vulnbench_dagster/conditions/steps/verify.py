"""A second call checks what a first one found. It can neither add a finding nor move one."""

from vulnbench_dagster.conditions.steps.triage import judge_alerts
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.findings import Finding, UnitError
from vulnbench_dagster.llm.prompts import prompt
from vulnbench_dagster.llm.session import Ask


def verify(ask: Ask, material: str, findings: list[Finding]) -> list[Finding]:
    """Those that the first call rejected itself stay rejected, and cost no call."""
    system = Message("system", prompt(__file__, "verify.txt"))
    rejected = [finding for finding in findings if not finding.is_alarm]
    try:
        return judge_alerts(ask, system, material, [each for each in findings if each.is_alarm]) + rejected
    except UnitError as error:
        error.findings += rejected
        raise
