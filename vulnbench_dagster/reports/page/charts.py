"""The report's charts, as SVG. A detector is a lettered dot, which the leaderboard is the key to."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from math import nan
from string import ascii_lowercase
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.boards import Board
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.page.changes import Release
from vulnbench_dagster.reports.page.contents import Section
from vulnbench_dagster.reports.page.costs import Costs
from vulnbench_dagster.stats.intervals import Estimate
from vulnbench_dagster.stats.metrics import BY_CATEGORY

_COLOURS = ("#1f66b0", "#c4560c", "#15805e", "#9b4a96", "#7a6a12", "#b3314b", "#3d7f91", "#5b5fc7")
_GREY = "#5c6672"
_GRID = "#e9ecef"
_MOST_WITH_CATEGORIES = 3
_STYLE: dict[Any, object] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "vulnbench",
    "text.parse_math": False,
    "font.size": 10,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": _GRID,
} | dict.fromkeys(("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color", "text.color"), _GREY)


@dataclass(frozen=True)
class Dot:
    letter: str
    colour: str
    is_ranked: bool


@dataclass
class Chart:
    title: str
    caption: str
    svg: str = ""


def colours_of(boards: Iterable[Board]) -> dict[str, str]:
    """A condition has one colour throughout the page. Where there are too few for that, a kind has."""
    kinds = {each.evaluation.condition: each.kind for board in boards for each in board.contenders}
    if len(kinds) <= len(_COLOURS):
        return dict(zip(kinds, _COLOURS, strict=False))
    of_kind = dict(zip(("model", "scanner", "hybrid", None), _COLOURS, strict=False))
    return {name: of_kind[kind] for name, kind in kinds.items()}


def dots_of(colours: Mapping[str, str], board: Board) -> dict[Contender, Dot]:
    """The first 26 that have a score."""
    scored = [each for each in board.contenders if each.score]
    return {
        each: Dot(letter, colours[each.evaluation.condition], each in board.ranked)
        for each, letter in zip(scored, ascii_lowercase, strict=False)
    }


def charts_of(section: Section, dots: Mapping[Contender, Dot]) -> Iterator[Chart]:
    board, costs, releases = section.board, section.costs, section.releases
    if any("fpr" in each.estimates for each in dots):
        yield _rates(board, dots)
    if any("precision" in each.estimates for each in dots):
        yield _precision(dots)
    if costs:
        yield _costs(board, costs, dots)
    if releases:
        yield _history(board, releases)


def _rates(board: Board, dots: Mapping[Contender, Dot]) -> Chart:
    chart = Chart("TPR against FPR", "Up and to the left is better.")
    with _drawing(chart, "False-positive rate", "True-positive rate") as axes:
        _shares(axes, dots, "fpr", "recall")
        if board.headline != BY_CATEGORY:
            chart.caption += (
                " Here every false alarm counts towards the rate, not only those on a safe decoy."
            )
            return chart
        axes.plot([0, 1], [0, 1], color=_GREY, linewidth=0.8, linestyle="--")
        chart.caption += " The diagonal is guessing, from flagging nothing to flagging everything."
        if len(dots) <= _MOST_WITH_CATEGORIES and all(len(each.all_results) == 1 for each in dots):
            chart.caption += " Small dots are categories."
            for each, dot in dots.items():
                rates = each.scorecard.by_category.values()
                places = [one["fpr"] for one in rates], [one["recall"] for one in rates]
                axes.plot(*places, ".", color=dot.colour, alpha=0.45, markersize=8, markeredgewidth=0)
    return chart


def _precision(dots: Mapping[Contender, Dot]) -> Chart:
    chart = Chart("Recall against precision", "Up and to the right is better. Whiskers are 95% intervals.")
    with _drawing(chart, "Precision: alarms that are real", "Recall: real bugs found") as axes:
        _shares(axes, dots, "precision", "recall")
    return chart


def _costs(board: Board, costs: Costs, dots: Mapping[Contender, Dot]) -> Chart:
    chart = Chart("Score against cost", costs.caption)
    with _drawing(chart, costs.unit, figures.metric(board.headline)) as axes:
        front = [costs.of[each] for each in costs.front], [each.value or 0 for each in costs.front]
        axes.plot(*front, drawstyle="steps-post", color=_GREY, linewidth=1, linestyle="--")
        for each, dot in reversed(list(dots.items())):
            if each in costs.of and each.score:
                _place(axes, dot, Estimate(*[costs.of[each]] * 3), each.score)
        axes.margins(0.08)
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(lambda value, _: costs.written(value))
    return chart


def _history(board: Board, releases: Mapping[str, list[Release]]) -> Chart:
    chart = Chart(
        "Score across releases", "Each line is one model line or one tool, in the order of its versions."
    )
    names = list(dict.fromkeys(each.name for series in releases.values() for each in series))
    with _drawing(chart, "", figures.metric(board.headline)) as axes:
        for (title, series), colour in zip(releases.items(), cycle(_COLOURS)):
            points = sorted(
                (names.index(each.name), score) for each in series if (score := each.contender.score)
            )
            places, scores = [place for place, _ in points], [score for _, score in points]
            values = [score.value for score in scores]
            axes.errorbar(places, values, _whiskers(scores), marker="o", color=colour, label=title[:28])
        axes.set_xticks(range(len(names)), [name[-24:] for name in names], rotation=20, ha="right")
        axes.margins(0.12)
        axes.legend(fontsize=8, frameon=False)
    return chart


def _shares(axes: Axes, dots: Mapping[Contender, Dot], across: str, up: str) -> None:
    axes.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05))
    for each, dot in reversed(list(dots.items())):
        if across in each.estimates and up in each.estimates:
            _place(axes, dot, each.estimates[across], each.estimates[up])


def _place(axes: Axes, dot: Dot, x: Estimate, y: Estimate) -> None:
    face, ink = (dot.colour, "white") if dot.is_ranked else ("white", dot.colour)
    cross = [x.low, x.high, nan, x.value, x.value], [y.value, y.value, nan, y.low, y.high]
    axes.plot(*cross, color=dot.colour, linewidth=1)
    disc = {"boxstyle": "circle,pad=0.2", "facecolor": face, "edgecolor": dot.colour}
    axes.text(x.value, y.value, dot.letter, color=ink, weight="bold", ha="center", va="center", bbox=disc)


def _whiskers(estimates: Sequence[Estimate]) -> list[list[float]]:
    # A stored interval is rounded, and may just miss a value that lies at its end.
    return [[abs(each.value - each[end]) for each in estimates] for end in (1, 2)]


@contextmanager
def _drawing(chart: Chart, across: str, up: str) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(4.2, 3.1))
        # Fixed margins, since a layout that finds them draws everything twice. Releases have slanted names.
        figure.subplots_adjust(left=0.15, right=0.97, top=0.97, bottom=0.15 if across else 0.26)
        yield figure.add_subplot(xlabel=across, ylabel=up)
        drawn = io.StringIO()
        figure.savefig(
            drawn,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
    svg = drawn.getvalue()[drawn.getvalue().index("<svg") :]
    chart.svg = svg.replace(f": {_GREY}", ": var(--quiet)").replace(f": {_GRID}", ": var(--rule)")
