import sys
from typing import Annotated, Literal

from cyclopts import Parameter

from vulnbench_dagster.api.workspace import Workspace
from vulnbench_dagster.cli.render.terminal import print_table


def command(
    query: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    format: Literal["table", "csv", "json"] = "table",
) -> None:
    """Run read-only SQL over the history of findings and scorecards.

    Parameters
    ----------
    query
        DuckDB SQL. `SHOW TABLES` lists the relations.
    format
        `json` is an array of objects.
    """
    from vulnbench_dagster.reports.tabular import write_csv, write_json

    table = Workspace().sql_rows(query)
    if format == "table":
        print_table(table.columns, [[_shown(value) for value in row] for row in table.rows])
    else:
        (write_csv if format == "csv" else write_json)(table, sys.stdout)


def _shown(value: object) -> str:
    return "NULL" if value is None else str(round(value, 6) if isinstance(value, float) else value)
