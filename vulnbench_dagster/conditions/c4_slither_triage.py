from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.triage import triage
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.knobs import ReadKnobs
from vulnbench_dagster.scanners.slither import Slither, SlitherKnobs


class SlitherTriageKnobs(SlitherKnobs, ReadKnobs):
    pass


class SlitherTriage(Condition[SlitherTriageKnobs]):
    """The model reads each contract that Slither flagged, and keeps or rejects each alert."""

    id = "C4"
    title = "Model triages Slither"
    knobs = SlitherTriageKnobs
    scanner = Slither
    baseline = "B4"

    def detect(self, bench: Workbench[SlitherTriageKnobs]) -> Outcome:
        return triage(bench)
