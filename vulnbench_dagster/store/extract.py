"""Takes one relation out of the database, whole or for some cells."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.query import Table, query, reading
from vulnbench_dagster.store.selection import Selection


def relation_rows(workspace: Workspace, relation: str, selection: Selection) -> Table:
    return query(workspace, *_statement(workspace, relation, selection))


def relation_parquet(workspace: Workspace, relation: str, selection: Selection) -> bytes:
    sql, parameters = _statement(workspace, relation, selection)
    with reading(workspace, files=True) as database, TemporaryDirectory() as folder:
        file = Path(folder) / "rows.parquet"
        database.sql(sql, params=parameters).write_parquet(str(file))
        return file.read_bytes()


def _statement(workspace: Workspace, relation: str, selection: Selection) -> tuple[str, Sequence[object]]:
    listing = "SELECT table_name, list(column_name) FROM information_schema.columns GROUP BY ALL"
    columns = dict(query(workspace, listing).rows)
    if relation not in columns:
        raise unknown("relation", relation, columns)
    for column in selection.filters:
        if column not in columns[relation]:
            raise BadInput(f"{relation} has no column {column} to pick rows by.")
    if selection.filters:
        selection.evaluations(workspace)  # A misspelt name must not give an empty file.
    conditions = " AND ".join(f"list_contains(?, {column})" for column in selection.filters) or "true"
    quoted = relation.replace('"', '""')
    return f'FROM "{quoted}" WHERE {conditions}', [list(values) for values in selection.filters.values()]
