"""A board as the rows and notes that the terminal, Markdown and HTML all show."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.scorecard import Scorecard
from vulnbench_dagster.core.standings import Standing
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.boards import Board
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.cutoffs import Dates, Split
from vulnbench_dagster.stats.intervals import Estimate
from vulnbench_dagster.stats.metrics import BY_CATEGORY

COUNTS = {"TP": "tp", "FP": "fp", "FN": "fn", "TN": "tn"}
RATIOS = {"Precision": "precision", "Recall": "recall", "FPR": "fpr", "F1": "f1", "FP/case": "fp_per_case"}
_MOST_NAMED = 3
_ZERO_WITHOUT_SKILL = (BY_CATEGORY, "youden_j")


@dataclass(frozen=True)
class Row:
    name: str
    score: float | None
    cells: dict[str, str]
    rank: str = ""
    interval: Estimate | None = None
    marks: tuple[str, ...] = ()
    """Why its numbers are not to be read like the others'."""
    contender: Contender | None = None
    """None for a baseline or an experiment."""
    split: Split | None = None

    @property
    def title(self) -> str:
        return f"{self.name} ({', '.join(self.marks)})" if self.marks else self.name


@dataclass(frozen=True)
class Standings:
    board: Board
    rows: list[Row]
    dates: Dates

    @property
    def contenders(self) -> list[Contender]:
        return [row.contender for row in self.rows if row.contender]

    @property
    def notes(self) -> list[str]:
        return list(_notes(self.board, self.rows, self.dates))

    @property
    def problems(self) -> list[str]:
        """Why a result is not complete. A command reports these itself, as they happen."""
        reasons = (
            f"{each.name}, {which}{ended.status.replace('_', ' ')}: {ended.error}"
            for each in (() if self.board.members else self.contenders)
            for result in each.all_results
            for which, ended in (("", result.scorecard), ("a later run ", result.rerun))
            if ended and ended.error
        )
        return list(dict.fromkeys(reasons))

    @property
    def records(self) -> list[Standing]:
        return [_record(self.board, row, row.contender) for row in self.rows if row.contender]

    def only(self, conditions: Sequence[str], models: Sequence[str]) -> "Standings":
        """The rows of these, with the ranks that they have among all."""

        def fits(made: Evaluation) -> bool:
            return (not conditions or made.condition in conditions) and (not models or made.model in models)

        return replace(
            self, rows=[row for row in self.rows if not row.contender or fits(row.contender.evaluation)]
        )


def _record(board: Board, row: Row, contender: Contender) -> Standing:
    made, card, values = contender.evaluation, contender.scorecard, dict(contender.values)
    is_one = len(contender.all_results) == 1 and not board.members
    split = row.split.metrics if row.split else {}
    return Standing(
        target=board.title,
        n_targets=len(board.members) or 1,
        detector=contender.name,
        condition=made.condition,
        model=made.model,
        kind=contender.kind,
        rank=board.rank(contender),
        tied=len(board.tier_of(contender)) > 1,
        score=row.score,
        score_low=row.interval.low if row.interval else None,
        score_high=row.interval.high if row.interval else None,
        headline=card.headline,
        policy=card.policy,
        status=contender.status,
        coverage=contender.coverage,
        repeats=max(map(len, contender.results.values())),
        stale=bool(contender.stale),
        cost_usd=values.pop("cost_usd"),
        usd_per_bug=values.pop("usd_per_bug"),
        marks=row.marks,
        metrics=(values | card.metrics if is_one else dict.fromkeys(RATIOS.values()) | values) | split,
    )


def columns_of(rows: Sequence[Row]) -> list[str]:
    """Those in which some row has a value."""
    return [name for name in rows[0].cells if any(row.cells[name] != figures.UNDEFINED for row in rows)]


def standings_of(board: Board, dates: Dates) -> Standings:
    rows = [
        Row(
            each.name,
            each.value,
            cells_of(each.scorecard, each.values),
            f"{'=' * (len(board.tier_of(each)) > 1)}{board.rank(each) or ''}",
            each.score,
            tuple(_marks(board, each, dates)),
            each,
            dates.split(each),
        )
        for each in board.contenders
    ]
    return Standings(board, rows + list(_baselines(board)), dates)


def cells_of(card: Scorecard, values: Mapping[str, float | None]) -> dict[str, str]:
    """The columns after the score, for the family of this scorecard."""
    hidden = {card.headline} | (set() if card.family == "contracts" else {"fp_per_case"})
    if values.get("fpr") is None:
        values = {**values, "tn": None}
    return {
        **{title: figures.count(values.get(name)) for title, name in COUNTS.items()},
        "Other class": figures.count(values.get("findings_other_class")),
        **{title: figures.ratio(values.get(name)) for title, name in RATIOS.items() if name not in hidden},
        "Tokens": figures.count(values.get("tokens") or None),
        "Cost": figures.dollars(values.get("cost_usd")),
        "Per bug": figures.dollars(values.get("usd_per_bug") or None),
    }


def _baselines(board: Board) -> Iterator[Row]:
    """What takes no skill, on the labels of the first contender."""
    first = next((each for each in board.contenders if each.scored), None)
    if first is None:
        return
    tp, fp, fn, tn = (first.values[name] or 0 for name in COUNTS.values())
    real = tp + fn
    everything: dict[str, float | None] = {"tp": real, "fn": 0, "recall": 1 if real else None}
    nothing: dict[str, float | None] = {"tp": 0, "fp": 0, "fn": real, "recall": 0 if real else None, "f1": 0}
    marks: tuple[str, ...] = ("false alarms without limit",)
    if board.headline in _ZERO_WITHOUT_SKILL and real + (safe := fp + tn):
        # A sample in which no category has both kinds of case has no score, whatever is flagged.
        score = None if first.value is None else 0
        precision = first.cases[0] / sum(first.cases)
        everything |= {"fp": safe, "tn": 0, "precision": precision, board.headline: score}
        everything |= {"f1": 2 * precision / (1 + precision), "fpr": 1 if safe else None}
        nothing |= {"tn": safe, "f1": 0 if real else None, "fpr": 0 if safe else None, board.headline: score}
        if first.values["findings_other_class"] is not None:
            everything["findings_other_class"] = nothing["findings_other_class"] = 0
        marks = ()
    yield Row(
        "flag everything", everything.get(board.headline), cells_of(first.scorecard, everything), marks=marks
    )
    yield Row("flag nothing", nothing.get(board.headline), cells_of(first.scorecard, nothing))


def _marks(board: Board, contender: Contender, dates: Dates) -> Iterator[str]:
    yield from contender.caveats
    if board.members and len(contender.scored) < len(board.members):
        yield f"{len(contender.scored)} of {len(board.members)} targets"
    if contender.evaluation.is_imported and any(not each.evaluation.is_imported for each in board.results):
        yield "imported"
    if board.saw_hints(contender) and "blind=" not in contender.name:
        yield "unblinded"
    if contender.scored and (repeats := max(map(len, contender.results.values()))) > 1:
        yield f"mean of {repeats}"
    if dates.seen_in_training(contender):
        yield "may know the target"


def _notes(board: Board, rows: Sequence[Row], dates: Dates) -> Iterator[str]:
    splits = {row.contender: row.split for row in rows if row.contender}
    shown = list(splits)
    if board.members:  # a single target's are among its results' notes
        credits = (result.evaluation.trace.get("credit") for each in shown for result in each.all_results)
        yield from dict.fromkeys(filter(None, credits))
    if any(len(tier) > 1 for tier in board.tiers):
        yield "= marks a tie: a paired test cannot tell the first of these from the last."
    if any(each.score and each not in board.ranked for each in shown):
        yield "No rank goes to mock, to a sample beside a full run, or to a result on other labels or source."
    if any(each.score and each.status != "complete" for each in shown):
        yield "Work that was not finished counts as misses. `compare` tests on the cases that both finished."
    for member in board.members:
        if apart := {each.evaluation.condition for each in member.results if each not in member.alike}:
            yield f"{member.title}: stale results count as not finished ({figures.listed(sorted(apart))})."
    if len(judges := sorted({each.scorecard.scoring.get("judge", "") for each in board.results} - {""})) > 1:
        yield f"Different models judged these ({', '.join(judges)}). `rescore --judge` puts them under one."
    best = board.ranked[0].score if board.ranked else None
    if best and best.low <= 0 and board.headline in _ZERO_WITHOUT_SKILL:
        yield "No ranked detector is shown to beat flagging everything, or nothing."
    for each in shown:
        if spread := each.repeats:
            yield (
                f"{each.name}: {spread.number} repeats score {figures.ratio(spread.lowest)} to "
                f"{figures.ratio(spread.highest)}; {spread.found_always} real bugs found always, "
                f"{spread.found_ever} found ever."
            )
        if splits[each]:
            yield f"{each.name}: {splits[each]}"
        elif seen := dates.seen_in_training(each):
            yield (
                f"{each.name}: {seen[0] if len(seen) == 1 else f'each of {len(seen)} targets'} was public "
                f"before the model's training cut-off of {dates.cutoff_of(each)}."
            )
    subjects = defaultdict(list)
    for each in shown:
        notes = [note for result in each.all_results for note in result.scorecard.notes if not board.members]
        if each.scored and each.scorecard.policy != board.policy:
            notes.append(f"It could not be scored under {board.policy}, and has {each.scorecard.policy}.")
        for note in dict.fromkeys(filter(None, [each.stale, *notes])):
            subjects[note].append(each.name)
    for note, names in subjects.items():
        who = ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names)} detectors"
        yield note if len(names) == len(shown) else f"{who}: {note}"
