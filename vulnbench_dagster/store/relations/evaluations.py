"""What detectors did."""

from vulnbench_dagster.core.chat import Call
from vulnbench_dagster.core.evaluation import CallUse, Evaluation
from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.store.relations import CELL_COLUMNS
from vulnbench_dagster.store.schema import Column, Relation, columns_of

EVALUATIONS = Relation("evaluations", "One finished run of a cell, with its lineage.", columns_of(Evaluation))
FINDINGS = Relation(
    "findings",
    "A finding, rejected ones too.",
    (
        *CELL_COLUMNS,
        Column("finding_index", "BIGINT", "Its place in the evaluation, from 0; joins matches."),
        Column("cwe", "BIGINT", "The first CWE named."),
        *columns_of(Finding),
    ),
)
UNITS = Relation(
    "units", "A piece of an evaluation's work, and how it ended.", (*CELL_COLUMNS, *columns_of(Unit))
)
EVALUATION_CALLS = Relation(
    "evaluation_calls",
    "A model call behind an evaluation, new or reused.",
    (*CELL_COLUMNS, *columns_of(CallUse)),
)
MODEL_CALLS = Relation("model_calls", "A request and its reply. Each was paid for once.", columns_of(Call))
