"""What a repeated `run` remembers of the one before: that Dagster shows it, or that it was cut short."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from vulnbench_dagster.core.evaluation import Cell, now
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.endings import why_cut_short
from vulnbench_dagster.engine.status import current_results
from vulnbench_dagster.plumbing.files import write_atomically
from vulnbench_dagster.store.derived import read_queries
from vulnbench_dagster.store.publisher import publish


def already_shown(context: Context, cells: Sequence[Cell]) -> list[Result] | None:
    """The stored results, when all are current and Dagster, which takes seconds to start, shows them."""
    if context.settings.checkpoint or any(context.knob_values(cell.target).get("scan_out") for cell in cells):
        return None
    results = []
    for cell in cells:
        if not (current := current_results(context, cell)):
            return None
        results += current
    return (
        results if _shown_mark(context, results).exists() and not publish(context.workspace).errors else None
    )


def note_shown(context: Context, results: Sequence[Result]) -> None:
    _shown_mark(context, results).touch()


def fresh_moment(context: Context, cells: Sequence[Cell]) -> datetime:
    """A `--fresh` run that a budget, an outage or a kill cut short goes on, and buys nothing twice."""
    with suppress(FileNotFoundError, ValueError):
        moment = datetime.fromisoformat(_fresh_mark(context, cells).read_text())
        context.progress.say(f"Going on with the unfinished --fresh run of {moment:%Y-%m-%d %H:%M} UTC.")
        return moment
    return now()


def begin_fresh(context: Context, cells: Sequence[Cell]) -> None:
    if moment := context.settings.fresh_since:
        write_atomically(_fresh_mark(context, cells), moment.isoformat())


def end_fresh(context: Context, cells: Sequence[Cell], results: Sequence[Result]) -> None:
    """A run without `--fresh` can finish one too."""
    mark = _fresh_mark(context, cells)
    if mark.exists() and not any(why_cut_short(context, each) for each in results):
        mark.unlink(missing_ok=True)


def _fresh_mark(context: Context, cells: Sequence[Cell]) -> Path:
    asked = context.settings.model_dump(include={"knobs", "blind", "repeats", "until_ci", "judge"})
    return context.workspace.state / "fresh" / fingerprint(sorted(map(str, cells)), asked)


def _shown_mark(context: Context, results: Sequence[Result]) -> Path:
    """Beside Dagster's history, so that deleting the one deletes the other."""
    name = fingerprint(
        sorted(result.scorecard.scorecard_id for result in results),
        [context.corpus(name).target for name in sorted({result.evaluation.target for result in results})],
        read_queries(context.workspace),
        os.environ.get("DAGSTER_HOME"),
    )
    return context.workspace.folder("dagster", "history", "shown") / name
