"""The declared matrix."""

from vulnbench_dagster.core.evaluation import CellState
from vulnbench_dagster.store.schema import Relation, columns_of

CELLS = Relation(
    "cell_states",
    "The state of each declared cell. `vulnbench sql` looks afresh; another client sees the last look.",
    columns_of(CellState),
)
