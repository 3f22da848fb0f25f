"""Queries and publishing, on a store with 10 million findings in 20,000 evaluations."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.history import append_evaluation, write_history
from benchmarks.ratio import Ratio, quickest, timed
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.derived import literal
from vulnbench_dagster.store.publisher import publish

EVALUATIONS, FINDINGS_EACH = 20_000, 500
QUERIES = {
    "The leaderboard": "SELECT target, model, condition, score FROM leaderboard ORDER BY score DESC",
    "One model's findings": "SELECT target, file, line, cwe, message FROM findings WHERE model = 'local:m7'",
}
_SHIPPED_SQL = Path(__file__).parent.parent / "assets"


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch))
        shutil.copytree(_SHIPPED_SQL, workspace.assets)
        write_history(workspace, EVALUATIONS, FINDINGS_EACH)
        rebuild = timed(lambda: publish(workspace))
        append_evaluation(workspace, FINDINGS_EACH)
        one_more = timed(lambda: publish(workspace))
        size = workspace.database.stat().st_size / 1e6
        detail = f"{one_more:.1f} s and {rebuild:.1f} s; the database has {size:.0f} MB"
        yield Ratio(
            "Publishing one more evaluation, against a rebuild", one_more / rebuild, 0.1, detail=detail
        )

        plain = _plain_tables(workspace)
        for name, query in QUERIES.items():
            ours, theirs = (_query_seconds(path, query) for path in (workspace.database, plain))
            detail = f"{ours:.3f} s and {theirs:.3f} s"
            yield Ratio(f"{name}, against a plain table", ours / theirs, 2, detail=detail)


def _plain_tables(workspace: Workspace) -> Path:
    path = workspace.root / "plain.duckdb"
    with duckdb.connect(path) as database:
        database.execute(f"ATTACH {literal(str(workspace.database))} AS store (READ_ONLY)")
        database.execute("SET enable_progress_bar = false")
        for name in ("leaderboard", "findings"):
            database.execute(f"CREATE TABLE {name} AS FROM store.{name}")
        if database.execute("SELECT count(*) FROM findings").fetchall() != [
            ((EVALUATIONS + 1) * FINDINGS_EACH,)
        ]:
            raise RuntimeError("The store has lost or doubled findings.")
    return path


def _query_seconds(path: Path, query: str) -> float:
    """From opening the file to holding the rows."""

    def ask() -> None:
        with duckdb.connect(path, read_only=True) as database:
            database.execute(query).fetchall()

    return quickest(lambda: timed(ask))
