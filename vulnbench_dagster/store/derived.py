"""Tables that a workspace derives with its own `assets/*.sql` files."""

import re
from graphlib import CycleError, TopologicalSorter

import duckdb

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_text
from vulnbench_dagster.store.schema import relations


def read_queries(workspace: Workspace) -> dict[str, str]:
    """The SQL of each table, by name. A file that cannot be read gives a query that fails with the cause."""
    queries = {}
    for path in sorted(workspace.assets.glob("[!.]*.sql")):
        try:
            queries[path.stem] = read_text(path)
        except BadInput as error:
            queries[path.stem] = f"SELECT error({literal(str(error))})"
    return queries


def description(query: str) -> str:
    """The comment at the top."""
    comment = re.match(r"(\s*--.*)*", query)
    return " ".join(comment[0].replace("--", " ").split()) if comment else ""


def tables_read(query: str) -> set[str]:
    """Empty for a query that does not parse; building it then gives the error."""
    with duckdb.connect() as parser:
        [(tree,)] = parser.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    return {name.lower() for name in re.findall(r'"table_name":"(\w+)"', tree)}


def lineage(queries: dict[str, str]) -> dict[str, set[str]]:
    """The relations and other derived tables that each one reads. Links that form a cycle are left out."""
    known = {name.lower(): name for name in (*queries, *relations())}
    graph = {name: {known[read] for read in tables_read(sql) & known.keys()} for name, sql in queries.items()}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return graph
        except CycleError as error:
            for name in error.args[1]:
                graph[name] -= set(error.args[1])


def build_derived(database: duckdb.DuckDBPyConnection, queries: dict[str, str]) -> dict[str, str]:
    """Returns the error of each table that could not be built. The others are not affected."""
    for (name,) in database.execute("SELECT table_name FROM duckdb_tables()").fetchall():
        if name not in relations():
            database.execute(f'DROP TABLE "{name}"')
    database.execute("SET enable_external_access = false")
    errors = {}
    for name in TopologicalSorter(lineage(queries)).static_order():
        if name in queries:
            try:
                _build(database, name, queries[name])
            except (duckdb.Error, BadInput) as error:
                errors[name] = str(error)
    return errors


def literal(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _build(database: duckdb.DuckDBPyConnection, name: str, query: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or name.lower() in relations():
        raise BadInput(
            f"{name!r} cannot name a table: use letters, digits and _, and no name of the store's own."
        )
    statements = database.extract_statements(query)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise BadInput("The file must hold one SELECT statement and nothing else.")
    database.execute(f'CREATE TABLE "{name}" AS\n{statements[0].query}')
    database.execute(f'COMMENT ON TABLE "{name}" IS {literal(description(query))}')
