from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.triage import triage
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.llm.prompts import prompt
from vulnbench_dagster.scanners.dast import Dast
from vulnbench_dagster.scanners.dast.knobs import DastKnobs


class DastTriage(Condition[DastKnobs]):
    """The model keeps or rejects each alert of the dynamic scan, an endpoint at a time. It sees no source."""

    id = "C2"
    title = "Model triages the dynamic scan"
    knobs = DastKnobs
    scanner = Dast
    baseline = "B2"
    needs = "url"

    def detect(self, bench: Workbench[DastKnobs]) -> Outcome:
        return triage(bench, lambda endpoint: ("", False), prompt(__file__, "c2_dast_triage.txt"))
