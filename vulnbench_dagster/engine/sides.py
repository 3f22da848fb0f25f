"""Takes a target of pairs apart into its sides, and puts their results together again."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from vulnbench_dagster.core.findings import Finding, Unit
from vulnbench_dagster.core.pairs import Side
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.prepare import Prepared, PreparedScan
from vulnbench_dagster.engine.scope import side_scope
from vulnbench_dagster.importers.base import Report


def side_scan(context: Context, whole: PreparedScan, side: Side) -> PreparedScan:
    scope = side_scope(context, whole.scope, side, whole.job.knobs, for_model=False)
    return replace(whole, scope=scope, job=replace(whole.job, view=scope.view))


def side_cell(context: Context, whole: Prepared, side: Side) -> Prepared:
    scope = side_scope(context, whole.scope, side, whole.knobs, for_model=whole.condition.uses_model)
    return replace(whole, scope=scope)


def placed(side: Side, findings: Iterable[Finding]) -> list[Finding]:
    """A finding with no file still belongs to its side."""
    return [_renamed(each, lambda name: side.prefix + (name or "")) for each in findings]


def placed_units(side: Side, units: Iterable[Unit]) -> list[Unit]:
    return [replace(unit, unit=side.prefix + unit.unit) for unit in units]


def report_on(side: Side, whole: Report) -> Report:
    """What a scan of all sides says of one, in that side's own names."""

    def own(name: str | None) -> str | None:
        return (name or "").removeprefix(side.prefix) or None

    problems = [each for each in whole.problems if each.unit.startswith(side.prefix)]
    return replace(
        whole,
        findings=[
            _renamed(each, own) for each in whole.findings if (each.file or "").startswith(side.prefix)
        ],
        scanned=side.files,
        problems=[replace(each, unit=each.unit.removeprefix(side.prefix)) for each in problems],
        notes=[],
        suppressed=0,
    )


def summed_notes(notes: Iterable[str]) -> list[str]:
    """Hundreds of sides say the same but for a count, so one speaks for each kind."""
    kinds: dict[str, list[str]] = {}
    for note in notes:
        kinds.setdefault("".join(filter(str.isalpha, note.partition(":")[0])), []).append(note)
    return [f"On {len(alike)} side(s), such as: {alike[0]}" for alike in kinds.values()]


def _renamed(finding: Finding, rename: Callable[[str | None], str | None]) -> Finding:
    return replace(finding, file=rename(finding.file), unit=finding.unit and rename(finding.unit))
