"""Shows the state of cells, and what running them would cost."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vulnbench_dagster.cli.render.terminal import print_table, say
from vulnbench_dagster.core.evaluation import CellState
from vulnbench_dagster.reports.figures import count, dollars

if TYPE_CHECKING:
    from vulnbench_dagster.engine.estimate import CostEstimate, Usage

_FIGURES = ("New calls", "Input tokens", "Output tokens", "Cost")


def print_estimate(found: CostEstimate, *, plain: bool = False) -> None:
    rows = [
        [
            each.cell.target,
            each.cell.condition,
            each.cell.model or "-",
            *_ranges(each.usage, each.most or each.usage),
            "stored" if each.is_current else "",
        ]
        for each in found.cells
    ]
    rows.append(["Total", "", "", *_ranges(found.total, found.most), ""])
    columns = ["Target", "Condition", "Model", *_FIGURES, ""]
    print_table(columns, rows, title="Estimate", right=_FIGURES, plain=plain)
    by_note: dict[str, list[str]] = {}
    for each in found.cells:
        for note in each.notes:
            by_note.setdefault(note, []).append(each.cell.condition)
    for note, conditions in by_note.items():
        say(f"{', '.join(dict.fromkeys(conditions))}: {note}")
    for target, lines in found.left_out.items():
        for line in lines:
            say(f"{target}: {line}")


def _ranges(least: Usage, most: Usage) -> list[str]:
    ends = zip(_figures(least), _figures(most), strict=True)
    return [low if low == high else f"{low} to {high}" for low, high in ends]


def _figures(usage: Usage) -> list[str]:
    figures = [(count, usage.calls), (count, usage.input_tokens), (count, usage.output_tokens)]
    return [
        "unknown" if value is None else show(value) for show, value in (*figures, (dollars, usage.cost_usd))
    ]


def print_states(states: Sequence[CellState], title: str | None = None, *, plain: bool = False) -> None:
    rows = [(each.target, each.model or "", each.condition, each.state, each.reason) for each in states]
    print_table(("Target", "Model", "Condition", "State", "Why"), rows, title=title, plain=plain)
