"""Runs a scanner once for all the conditions and models that use it, and keeps its output."""

import json
import time
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from vulnbench_dagster.core.errors import CellFailed
from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.fingerprint import code_version, fingerprint
from vulnbench_dagster.core.knobs import SavedScanKnobs
from vulnbench_dagster.importers.base import Report
from vulnbench_dagster.importers.saved_scan import saved_scan
from vulnbench_dagster.pipeline.launch import Launch
from vulnbench_dagster.pipeline.renaming import revealed
from vulnbench_dagster.pipeline.saved_scans import report_for
from vulnbench_dagster.pipeline.scope import Scope, scope_of
from vulnbench_dagster.plumbing.files import write_atomically
from vulnbench_dagster.scanners.base import ScanJob, Scanner, Setup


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


def scan_job(launch: Launch, target: str, scanner: Scanner[Any]) -> tuple[Scope, ScanJob[Any]]:
    knobs = scanner.knobs.pick(launch.knob_values(target))
    scope = scope_of(launch, target, scanner.needs, knobs)
    return scope, ScanJob(launch.workspace, knobs, scope.view, scope.corpus.target.url, scope.corpus.brief)


def scan_key(scanner: Scanner[Any], scope: Scope, job: ScanJob[Any]) -> tuple[str, Setup]:
    """Runs no scan."""
    setup = Setup() if "scan_in" in scope.variant else scanner.setup(job)
    url = job.url if scanner.needs == "url" else None
    disguise = [code_version("analysis/blinding/*")] if "blind" in scope.variant else []
    return fingerprint(
        scanner.name, scope.variant, scope.source_hash, url, setup, scanner_version(scanner), *disguise
    ), setup


def scan(launch: Launch, target: str, scanner: Scanner[Any]) -> Scan:
    """A failure is remembered for the launch, so that each model does not wait for the same one."""
    scope, job = scan_job(launch, target, scanner)
    memo = fingerprint(target, scanner.name, scope.variant)
    if memo not in launch.scans:
        try:
            launch.scans[memo] = _scan(launch, scanner, scope, job)
        except CellFailed as error:
            launch.scans[memo] = error
    result: Scan | CellFailed = launch.scans[memo]
    if isinstance(result, CellFailed):
        raise result
    return result


def _scan(launch: Launch, scanner: Scanner[Any], scope: Scope, job: ScanJob[Any]) -> Scan:
    key, setup = scan_key(scanner, scope, job)
    saved = job.knobs if isinstance(job.knobs, SavedScanKnobs) else SavedScanKnobs()
    if saved.scan_in:
        result = _given_scan(launch, scanner, scope, job, key)
    else:
        with launch.workspace.lock(key):
            result = stored_scan(launch, key) or _run(launch, scanner, scope, job, key, setup)
    if saved.scan_out:
        write_atomically(Path(saved.scan_out).expanduser(), saved_scan(result.report))
    return result


def available_scan(launch: Launch, target: str, scanner: Scanner[Any]) -> Scan | None:
    """The scan that `scan` would return without running the tool."""
    scope, job = scan_job(launch, target, scanner)
    key, _ = scan_key(scanner, scope, job)
    return (
        _given_scan(launch, scanner, scope, job, key)
        if "scan_in" in scope.variant
        else stored_scan(launch, key)
    )


def _given_scan(launch: Launch, scanner: Scanner[Any], scope: Scope, job: ScanJob[Any], key: str) -> Scan:
    report = report_for(launch.workspace.locate(job.knobs.scan_in), scope, scanner.needs)
    return Scan(key, report, Setup({report.tool: report.version or "unknown"}))


def stored_scan(launch: Launch, key: str) -> Scan | None:
    try:
        found = TypeAdapter(Scan).validate_python(json.loads(_record(launch, key).read_bytes()))
    except (FileNotFoundError, ValueError):
        return None
    since = launch.settings.fresh_since
    return None if since and found.scanned_at and found.scanned_at < since else found


def _run(
    launch: Launch, scanner: Scanner[Any], scope: Scope, job: ScanJob[Any], key: str, setup: Setup
) -> Scan:
    task = f"{scope.corpus.target.name} · {scanner.name}"
    launch.progress.start(task, None)
    started = time.monotonic()
    try:
        report, raw = scanner.scan(job)
    finally:
        launch.progress.finish(task)
    report = revealed(report, scope.view) if scanner.needs == "source" else report
    result = Scan(key, report, setup, time.monotonic() - started, now(), f"{key}/{time.time_ns()}.raw")
    write_atomically(launch.workspace.folder("scans") / str(result.raw_output), raw.encode(errors="replace"))
    write_atomically(_record(launch, key), json.dumps(asdict(result), default=str))
    return result


def _record(launch: Launch, key: str) -> Path:
    return launch.workspace.state / "scans" / key / "scan.json"


def scanner_version(scanner: Scanner[Any]) -> str:
    own = (f"scanners/{scanner.name}*", f"scanners/{scanner.name}/*", f"importers/{scanner.name}*")
    return code_version(*own, *scanner.other_code)
