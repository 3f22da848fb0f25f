from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.scan_outcome import outcome_of
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.scanners.slither import Slither, SlitherKnobs


class SlitherAlone(Condition[SlitherKnobs]):
    """The static baseline for Solidity: Slither's findings as it reports them."""

    id = "B4"
    title = "Slither alone"
    knobs = SlitherKnobs
    uses_model = False
    scanner = Slither

    def detect(self, bench: Workbench[SlitherKnobs]) -> Outcome:
        return outcome_of(bench.scan)
