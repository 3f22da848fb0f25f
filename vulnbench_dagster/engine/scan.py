"""Runs a scanner once for all the conditions and models that use it, and keeps its output."""

import json
import os
import time
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from multiprocessing.pool import ThreadPool
from pathlib import Path

from pydantic import TypeAdapter

from vulnbench_dagster.core.errors import CellFailed, NotApplicable, VulnbenchError
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.findings import Unit
from vulnbench_dagster.core.knobs import SavedScanKnobs
from vulnbench_dagster.core.pairs import Side
from vulnbench_dagster.core.progress import Progress
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import PreparedScan
from vulnbench_dagster.engine.renaming import revealed
from vulnbench_dagster.engine.saved_scans import report_for
from vulnbench_dagster.engine.sides import placed, placed_units, side_scan, summed_notes
from vulnbench_dagster.engine.versions import scan_key
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.importers.saved_scan import saved_scan
from vulnbench_dagster.plumbing.files import write_atomically
from vulnbench_dagster.scanners.base import Setup

_SIDES_AT_ONCE = min(os.cpu_count() or 1, 4)
"""Most of a small scan is its start, which uses one core."""


@dataclass(frozen=True)
class Scan:
    key: str
    """Hash of all that the scan depends on."""
    report: Report
    """In the target's real names."""
    setup: Setup
    seconds: float = 0.0
    scanned_at: datetime | None = None
    raw_output: str | None = None
    """The file of the tool's own output, under `.vulnbench/scans`."""
    parts: tuple[str, ...] = ()
    """On pairs: the keys of the scans of its sides."""


def scan(context: Context, prepared: PreparedScan) -> Scan:
    return context.opened.once(("scan", prepared.name), lambda: _scan(context, prepared))


def available_scan(context: Context, prepared: PreparedScan) -> Scan | None:
    """The scan that `scan` would return without running the tool."""
    key, _ = scan_key(context, prepared)
    if "scan_in" in prepared.scope.variant:
        report = report_for(
            context.workspace, prepared.job.knobs.scan_in, prepared.scope, prepared.scanner.needs
        )
        return Scan(key, report, Setup({report.tool: report.version or "unknown"}))
    try:
        found = TypeAdapter(Scan).validate_python(json.loads(_record(context, key).read_bytes()))
    except (FileNotFoundError, ValueError):
        return None
    since = context.settings.fresh_since
    return None if since and found.scanned_at and found.scanned_at < since else found


def _scan(context: Context, prepared: PreparedScan) -> Scan:
    key, setup = scan_key(context, prepared)
    run = _run_sides if prepared.scope.sides else _run
    with context.workspace.lock(key):
        result = available_scan(context, prepared) or run(context, prepared, key, setup)
    if isinstance(knobs := prepared.job.knobs, SavedScanKnobs) and knobs.scan_out:
        write_atomically(Path(knobs.scan_out).expanduser(), saved_scan(result.report))
    return result


def _run(context: Context, prepared: PreparedScan, key: str, setup: Setup) -> Scan:
    scanner, scope = prepared.scanner, prepared.scope
    task = f"{scope.corpus.target.name} · {scanner.name}"
    context.progress.start(task, None)
    started = time.monotonic()
    try:
        report, raw = scanner.scan(prepared.job)
    finally:
        context.progress.finish(task)
    report = revealed(report, scope.view) if scanner.needs == "source" else report
    result = Scan(key, report, setup, time.monotonic() - started, now(), f"{key}/{time.time_ns()}.raw")
    write_atomically(context.workspace.folder("scans") / str(result.raw_output), raw.encode(errors="replace"))
    write_atomically(_record(context, key), json.dumps(asdict(result), default=str))
    return result


def _run_sides(context: Context, prepared: PreparedScan, key: str, setup: Setup) -> Scan:
    """Each side has a stored scan of its own, so a new pair, or one that failed, is all that runs next."""
    report, seconds = Report(tool=prepared.scanner.name, findings=[], scanned=()), 0.0
    failures, notes, scanned = [], [], list[str]()
    task = f"{prepared.scope.corpus.target.name} · {prepared.scanner.name} on each side"

    def one(side: Side) -> Scan | VulnbenchError:
        try:
            return _scan(replace(context, progress=Progress()), side_scan(context, prepared, side))
        except (CellFailed, NotApplicable) as error:
            return error
        finally:
            context.progress.advance(task)

    context.progress.start(task, len(prepared.scope.sides))
    with ThreadPool(_SIDES_AT_ONCE) as pool:
        ended = pool.map(one, prepared.scope.sides, chunksize=1)
    context.progress.finish(task)
    for side, found in zip(prepared.scope.sides, ended, strict=True):
        if isinstance(found, VulnbenchError):
            failures += [Unit(side.prefix + path, "failed", str(found)) for path in side.near]
            continue
        report.findings += placed(side, found.report.findings)
        report.problems += placed_units(side, found.report.problems)
        scanned += [side.prefix + path for path in side.near]
        notes += found.report.notes
        seconds += found.seconds
    if not scanned:
        raise CellFailed(failures[0].reason)
    report = replace(
        report, scanned=tuple(scanned), problems=report.problems + failures, notes=summed_notes(notes)
    )
    parts = tuple(each.key for each in ended if isinstance(each, Scan))
    result = Scan(key, report, setup, seconds, now(), parts=parts)
    if not failures:
        write_atomically(_record(context, key), json.dumps(asdict(result), default=str))
    return result


def _record(context: Context, key: str) -> Path:
    return context.workspace.state / "scans" / key / "scan.json"
