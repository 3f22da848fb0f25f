from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.scan_outcome import outcome_of
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.scanners.semgrep import Semgrep, SemgrepKnobs


class SemgrepAlone(Condition[SemgrepKnobs]):
    """The static baseline: Semgrep's findings as it reports them."""

    id = "B1"
    title = "Semgrep alone"
    knobs = SemgrepKnobs
    uses_model = False
    scanner = Semgrep

    def detect(self, bench: Workbench[SemgrepKnobs]) -> Outcome:
        return outcome_of(bench.scan)
