from vulnbench_dagster.core.findings import Finding
from vulnbench_dagster.core.labels import GroundTruth
from vulnbench_dagster.scoring.base import Task
from vulnbench_dagster.scoring.ceiling import with_recall_ceiling
from vulnbench_dagster.scoring.families.reviewed import Reviewed


def test_a_target_with_no_labels_has_no_ceiling():
    truth = GroundTruth(kind="verdicts", family="reviewed", labels=())
    task, family = Task(truth, [Finding(file="a.py", line=1, cwes=(89,))], "strict"), Reviewed()
    scored = family.score(task)
    assert with_recall_ceiling(scored, family, task, [89]).metrics == {"recall_ceiling": None}
