"""What agents did with their tools."""

from vulnbench_dagster.core.tool_use import ToolUse
from vulnbench_dagster.store.relations import CELL_COLUMNS
from vulnbench_dagster.store.schema import Relation, columns_of

TOOL_CALLS = Relation(
    "tool_calls", "A tool that an agent called, and its result.", (*CELL_COLUMNS, *columns_of(ToolUse))
)
