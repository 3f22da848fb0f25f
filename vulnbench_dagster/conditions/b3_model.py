from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.findings import Outcome
from vulnbench_dagster.core.knobs import FileKnobs


class ModelAlone(Condition[FileKnobs]):
    """The model baseline: it reads each file with no other help."""

    id = "B3"
    title = "Model alone"
    knobs = FileKnobs

    def detect(self, bench: Workbench[FileKnobs]) -> Outcome:
        return bench.each_file(lambda file, ask: review(ask, bench.brief, listing(file)))
