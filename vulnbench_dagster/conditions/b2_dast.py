from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.scan_outcome import outcome_of
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.scanners.dast import Dast
from vulnbench_dagster.scanners.dast.knobs import DastKnobs


class DastAlone(Condition[DastKnobs]):
    """The dynamic baseline: the alerts of ZAP, or of Wapiti, from attacking the running app."""

    id = "B2"
    title = "Dynamic scan alone"
    knobs = DastKnobs
    uses_model = False
    scanner = Dast
    needs = "url"

    def detect(self, bench: Workbench[DastKnobs]) -> Outcome:
        return outcome_of(bench.scan)
