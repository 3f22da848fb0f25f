"""Rebuilding, publishing and queries, on a store with 10 million findings in 20,000 evaluations."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.history import append_evaluation, write_history
from benchmarks.ratio import Ratio, Usage, quickest, timed, usage
from benchmarks.released import RELEASE, released
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.derived import literal
from vulnbench_dagster.store.generations import KEPT
from vulnbench_dagster.store.log import entries

EVALUATIONS, FINDINGS_EACH = 20_000, 500
QUERIES = {
    "The leaderboard": "SELECT target, model, condition, score FROM leaderboard ORDER BY score DESC",
    "One model's findings": "SELECT target, file, line, cwe, message FROM findings WHERE model = 'local:m7'",
}
_SHIPPED_SQL = Path(__file__).parent.parent / "assets"
_PUBLISH = """
import sys, pathlib
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.store.publisher import publish
publish(Workspace(pathlib.Path(sys.argv[1])))
"""
_WRITE = f"""
import sys, pathlib
sys.path.append({str(Path(__file__).parent.parent)!r})
from benchmarks.history import Workspace, write_history
write_history(Workspace(pathlib.Path(sys.argv[1])), {EVALUATIONS}, {FINDINGS_EACH})
"""


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (Workspace(Path(scratch, name)) for name in ("small", "large"))
        for workspace, size in ((small, EVALUATIONS // 10), (large, EVALUATIONS)):
            workspace.root.mkdir()
            write_history(workspace, size, FINDINGS_EACH)
        yield from _rebuilding(large)
        yield _one_more(small, large)
        yield from _querying(large)


def _publish(workspace: Workspace, env: dict[str, str] | None = None) -> Usage:
    return usage("-c", _PUBLISH, workspace.root, env=env)


def _rebuilding(workspace: Workspace) -> Iterator[Ratio]:
    ours = _publish(workspace)
    with tempfile.TemporaryDirectory() as scratch, released() as env:
        # That release knows fewer columns, so it writes a log of its own.
        usage("-c", _WRITE, scratch, env=env)
        theirs = _publish(Workspace(Path(scratch)), env)
    detail = f"{ours.seconds:.0f} s and {theirs.seconds:.0f} s"
    yield Ratio(f"A rebuild, against {RELEASE}", ours.seconds / theirs.seconds, 1 / 3, detail=detail)
    yield Ratio("Peak GB of a rebuild", ours.peak_gb, 1, detail=f"{RELEASE} takes {theirs.peak_gb:.1f}")


def _one_more(small: Workspace, large: Workspace) -> Ratio:
    def seconds(workspace: Workspace) -> float:
        append_evaluation(workspace, FINDINGS_EACH)
        return _publish(workspace).seconds

    def steady(workspace: Workspace) -> float:
        for _ in range(KEPT):  # the first few after a rebuild copy it
            seconds(workspace)
        return quickest(lambda: seconds(workspace), 3)

    few, many = steady(small), steady(large)
    for workspace in (small, large):
        shutil.copytree(_SHIPPED_SQL, workspace.assets)
    derived = f"{seconds(large):.1f} s and {seconds(small):.1f} s with the checkout's SQL assets"
    name = "Publishing one more evaluation, against a tenth of the history"
    return Ratio(name, many / few, 2, detail=f"{many:.2f} s and {few:.2f} s; {derived}")


def _querying(workspace: Workspace) -> Iterator[Ratio]:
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
        evaluations = len(entries(workspace, "evaluation"))
        if database.execute("SELECT count(*) FROM findings").fetchall() != [(evaluations * FINDINGS_EACH,)]:
            raise RuntimeError("The store has lost or doubled findings.")
    return path


def _query_seconds(path: Path, query: str) -> float:
    """From opening the file to holding the rows."""

    def ask() -> None:
        with duckdb.connect(path, read_only=True) as database:
            database.execute(query).fetchall()

    return quickest(lambda: timed(ask))
