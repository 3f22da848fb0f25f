from pydantic import Field

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.rendering import review_renderings
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.llm.prompts import prompt


class FlowKnobs(FileKnobs):
    cfg_max_bytes: int = Field(60_000, ge=1)
    """Most characters of a sketch in one prompt. A longer sketch is shown in overlapping parts."""


class FlowSketch(Condition[FlowKnobs]):
    """The model reads each file's control and data flow in place of its text."""

    id = "A3"
    title = "Control and data flow"
    knobs = FlowKnobs

    def detect(self, bench: Workbench[FlowKnobs]) -> Outcome:
        from vulnbench_dagster.analysis.flow.sketch import render_flow

        guidance = prompt(__file__, "a3_flow.txt")
        return review_renderings(
            bench, render_flow, label="FLOW", guidance=guidance, cap_knob="cfg_max_bytes"
        )
