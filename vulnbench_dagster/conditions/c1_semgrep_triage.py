from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.triage import triage
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.knobs import ReadKnobs
from vulnbench_dagster.scanners.semgrep import Semgrep, SemgrepKnobs


class SemgrepTriageKnobs(SemgrepKnobs, ReadKnobs):
    pass


class SemgrepTriage(Condition[SemgrepTriageKnobs]):
    """The model reads each file that Semgrep flagged, and keeps or rejects each alert."""

    id = "C1"
    title = "Model triages Semgrep"
    knobs = SemgrepTriageKnobs
    scanner = Semgrep
    baseline = "B1"

    def detect(self, bench: Workbench[SemgrepTriageKnobs]) -> Outcome:
        return triage(bench)
