from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.llm.prompts import prompt


class AnalysisFirst(Condition[FileKnobs]):
    """The model writes an analysis of each file before it gives its findings, in the same reply."""

    id = "A8"
    title = "Analysis before the verdict"
    knobs = FileKnobs

    def detect(self, bench: Workbench[FileKnobs]) -> Outcome:
        guidance = prompt(__file__, "a8_analysis_first.txt")
        return bench.each_file(
            lambda file, ask: review(ask, bench.brief, listing(file), guidance=guidance, lead="analysis")
        )
