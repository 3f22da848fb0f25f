"""Shows what a run would cost."""

from dataclasses import asdict
from typing import Any

from vulnbench_dagster.cli.terminal import print_table, say
from vulnbench_dagster.pipeline.estimate import CostEstimate, Usage
from vulnbench_dagster.reports.figures import count, dollars

_FIGURES = ("New calls", "Input tokens", "Output tokens", "Cost")


def print_estimate(found: CostEstimate, *, plain: bool = False) -> None:
    rows = [
        [
            each.cell.target,
            each.cell.condition,
            each.cell.model or "-",
            *_figures(each.usage),
            "stored" if each.is_current else "",
        ]
        for each in found.cells
    ]
    rows.append(["Total", "", "", *_figures(found.total), ""])
    columns = ["Target", "Condition", "Model", *_FIGURES, ""]
    print_table(columns, rows, title="Estimate", right=_FIGURES, plain=plain)
    by_note: dict[str, list[str]] = {}
    for each in found.cells:
        for note in each.notes:
            by_note.setdefault(note, []).append(each.cell.condition)
    for note, conditions in by_note.items():
        say(f"{', '.join(dict.fromkeys(conditions))}: {note}")


def estimate_json(found: CostEstimate) -> list[dict[str, Any]]:
    return [
        asdict(each.cell) | asdict(each.usage) | {"is_current": each.is_current, "notes": each.notes}
        for each in found.cells
    ]


def _figures(usage: Usage) -> list[str]:
    figures = [(count, usage.calls), (count, usage.input_tokens), (count, usage.output_tokens)]
    return [
        "unknown" if value is None else show(value) for show, value in (*figures, (dollars, usage.cost_usd))
    ]
