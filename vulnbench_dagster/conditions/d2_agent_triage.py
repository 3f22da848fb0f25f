from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.c1_semgrep_triage import SemgrepTriageKnobs
from vulnbench_dagster.conditions.steps.exploring import Agents
from vulnbench_dagster.conditions.steps.repository import consulted
from vulnbench_dagster.conditions.steps.triage import triage
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.llm.conversation import Caps
from vulnbench_dagster.scanners.semgrep import Semgrep


class AgentTriageKnobs(SemgrepTriageKnobs, Caps):
    pass


class AgentTriage(Condition[AgentTriageKnobs]):
    """An agent starts from what C1 is shown, explores with D1's tools, and keeps or rejects each alert."""

    id = "D2"
    title = "Model checks Semgrep with tools"
    knobs = AgentTriageKnobs
    scanner = Semgrep
    baseline = "B1"

    def inputs(self, bench: Workbench[AgentTriageKnobs]) -> object:
        return consulted(bench.view)

    def detect(self, bench: Workbench[AgentTriageKnobs]) -> Outcome:
        agents = Agents(bench)
        return agents.recorded(triage(bench, guidance=agents.guidance, through=agents.of))
