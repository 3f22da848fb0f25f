"""What the database holds. Each `Relation` that a module here defines becomes a table."""

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.store.schema import columns_of

CELL_COLUMNS = columns_of(Evaluation, "evaluation_id", "target", "model", "condition")
"""Rows saved with an evaluation or a scorecard get these filled in."""
