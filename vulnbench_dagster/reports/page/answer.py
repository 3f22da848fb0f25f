"""The plain answer to "does the model help, and which wiring works best?".

Each sentence that sets two results apart reports a test that `compare` repeats.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.boards import Board
from vulnbench_dagster.reports.comparison import Comparison, against
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.cutoffs import Dates

Conditions = Mapping[str, Condition[Any]]

_VERDICTS = {"b_better": "helps", "a_better": "does worse", "tie": "is not shown to help"}


@dataclass(frozen=True)
class Answer:
    """For one board."""

    verdict: str | None
    """What the model does. None unless a real model and a scanner finished the same cases."""
    paragraphs: dict[str, list[str]]
    """Sentences, by the question that they answer."""

    @property
    def sentences(self) -> list[str]:
        return [sentence for paragraph in self.paragraphs.values() for sentence in paragraph]


def answer_of(board: Board, conditions: Conditions, dates: Dates) -> Answer:
    usable = [each for each in board.contenders if not _why_unusable(board, each)]
    ranked = [each for each in usable if board.rank(each)]
    models = _ranked_first(board, [each for each in usable if each.uses_model])
    scanners = _ranked_first(board, [each for each in usable if each.kind == "scanner"])
    # The best model is picked on these same cases, so the test is corrected for all that were tried.
    best = against(scanners[0], models)[0] if models and scanners else None
    if best:
        helps = [*_model_against_scanner(best, dates), *_triage(models, scanners, conditions)]
    else:
        helps = [f"No {'scanner' if models else 'real model'} has a current score here."]
    if unknown := [each.name for each in usable if not each.kind]:
        helps.append(f"Nobody has said whether these are scanners or models: {figures.listed(unknown)}.")
    wirings = [each for each in models if each.evaluation.model == models[0].evaluation.model]
    has_wirings = len(wirings) > 1 and wirings[0].evaluation.model and wirings != ranked
    paragraphs = {
        "Model against scanner": helps,
        "Best of all": list(_best(board, ranked)),
        f"Best wiring with {wirings[0].evaluation.model}" if has_wirings else "": (
            list(_best(board, wirings)) if has_wirings else []
        ),
        "Left out": list(_left_out(board, {*ranked, *models, *scanners})),
    }
    verdict = _VERDICTS[best.verdict] if best and best.difference else None
    return Answer(verdict, {question: said for question, said in paragraphs.items() if said})


def headline_of(answers: Mapping[str, Answer]) -> str:
    """`answers` are by the title of their board."""
    places = {
        verdict: figures.listed(titles, 3)
        for verdict in _VERDICTS.values()
        if (titles := [title for title, answer in answers.items() if answer.verdict == verdict])
    }
    if not places:
        return "Not known yet: no target has current results of both a real model and a scanner."
    word = "Not so far" if "helps" not in places else "Yes" if len(places) == 1 else "It depends"
    return f"{word}: the model {'; it '.join(f'{verdict} on {where}' for verdict, where in places.items())}."


def _why_unusable(board: Board, contender: Contender) -> str | None:
    made = contender.evaluation
    reasons = {
        "No score": not contender.score,
        "Made or judged by mock": not contender.is_real,
        "Stale": contender.stale,
        "Under another policy": contender.scorecard.policy != board.policy,
        "Unblinded, and run blinded too": board.saw_hints(contender)
        and any(
            each.is_blinded
            and (each.evaluation.condition, each.evaluation.model) == (made.condition, made.model)
            for each in board.ranked
        ),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _left_out(board: Board, used: set[Contender]) -> Iterator[str]:
    names = defaultdict(list)
    for each in board.contenders:
        if each not in used:
            names[_why_unusable(board, each) or "A sample beside a full run"].append(each.name)
    return (f"{reason}: {figures.listed(them)}." for reason, them in names.items())


def _ranked_first(board: Board, contenders: list[Contender]) -> list[Contender]:
    """A sample speaks for its kind only where no full run does."""
    return [each for each in contenders if board.rank(each)] or contenders


def _named(contender: Contender) -> str:
    return f"{contender.name} ({', '.join(contender.caveats)})" if contender.caveats else contender.name


def _model_against_scanner(test: Comparison, dates: Dates) -> Iterator[str]:
    scanner, model = _named(test.a), _named(test.b)
    if not test.difference:
        yield f"{model} and {scanner} finished too few of the same cases for a test."
        return
    theirs, its = map(figures.ratio, test.scores)
    yield (
        f"On the {figures.counted(len(test.cases), 'case')} that both finished, {model} has an "
        f"{figures.metric(test.metric)} of {its}, against {theirs} for {scanner}, the scanner that scores "
        f"highest: a paired difference of {test.effect}."
    )
    if len(test.targets) > 1 and test.verdict != "tie":
        these, general = f"That is so on these {len(test.targets)} targets", test.general_difference
        if not general:
            yield f"{these}, which are too few to say anything of others."
        else:
            shown = "and is not shown" if test.general_verdict == "tie" else "and holds"
            yield f"{these}, {shown} for others like them: {figures.change(general)}."
    if dates.seen_in_training(test.b):
        yield "The model may have seen this code in training."


def _best(board: Board, contenders: Sequence[Contender]) -> Iterator[str]:
    if not contenders:
        return
    best, *others = contenders
    score = f"{figures.ratio(best.value)} (95% interval {figures.interval(best.score)})"
    if not others:
        yield f"{_named(best)} has an {figures.metric(board.headline)} of {score}."
        return
    yield f"{_named(best)} has the highest {figures.metric(board.headline)} of {len(contenders)}: {score}."
    tests = against(best, others)

    def those(verdict: str | None) -> list[Contender]:
        return [each.b for each in tests if (each.verdict if each.is_testable else None) == verdict]

    def names(verdict: str | None) -> str:
        return figures.listed([each.name for each in those(verdict)])

    if behind := those("a_better"):
        whom = names("a_better") if len(behind) < 3 else f"{len(behind)} of the other {len(others)}"
        yield f"On the cases that both finished, it is significantly ahead of {whom}."
        if len(board.members) > 1:
            yield _in_general(tests, len(board.members))
    if those("b_better"):
        yield f"On the cases that both finished, it is significantly behind {names('b_better')}."
    if those(None):
        yield f"It shares too few finished cases for a test with {names(None)}."
    if tied := those("tie"):
        yield f"A test cannot tell it from {names('tie')}."
        # One that ties only because it finished little is no bargain.
        whole = [each for each in tied if each.coverage >= best.coverage or each in board.tier_of(best)]
        yield from _cheapest([best, *whole], [each for each in tied if each not in whole])


def _in_general(tests: Sequence[Comparison], targets: int) -> str:
    ahead = [each for each in tests if each.verdict == "a_better"]
    if not any(each.speaks_in_general for each in ahead):
        return f"That is so on these {targets} targets; they share too few to say anything of others."
    holds = sum(each.general_verdict == "a_better" for each in ahead)
    return f"For other targets like these {targets}, that is shown against {holds or 'none'} of them."


def _cheapest(tied: Sequence[Contender], unfinished: Sequence[Contender]) -> Iterator[str]:
    """Of two that cost the same, the one with fewer tokens; then the one with the higher score."""
    known = {each: cost for each in tied if (cost := each.values["cost_usd"]) is not None}
    if known and (unfinished or len(tied) > 1):
        pick = min(known, key=lambda each: (known[each], each.values["tokens"] or 0))
        among = "of these" if len(known) == len(tied) else "with a known cost"
        among += " that finished as much" * bool(unfinished)
        yield f"Choose {pick.name}, the cheapest {among}, at {figures.dollars(known[pick])} a run."
        if unknown := [each.name for each in tied if each not in known]:
            yield f"No cost is known for {figures.listed(unknown)}."
        if unfinished:
            yield f"That passes over {figures.listed(list(map(_with_cost, unfinished)))}."


def _with_cost(contender: Contender) -> str:
    cost = contender.values["cost_usd"]
    price = "" if cost is None else f", {figures.dollars(cost)}"
    return f"{contender.name} ({figures.share(contender.coverage)} finished{price})"


def _triage(
    models: Sequence[Contender], scanners: Sequence[Contender], conditions: Conditions
) -> Iterator[str]:
    for scanner in scanners:
        names = [name for name, each in conditions.items() if each.baseline == scanner.evaluation.condition]
        if triage := next((each for each in models if each.evaluation.condition in names), None):
            pair = Comparison(scanner, triage)
            yield (
                f"In triage, {_named(triage)} removes "
                f"{figures.counted(pair.only_flagged(0, real=False), 'false alarm')} of {scanner.name} "
                f"and loses {figures.counted(pair.only_flagged(0, real=True), 'real bug')}."
            )
