"""The plain answer to "does the model help, and which wiring works best?"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.reports import figures
from vulnbench_dagster.reports.boards import Board
from vulnbench_dagster.reports.comparison import Comparison, against
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.standings import Dates

Conditions = Mapping[str, Condition[Any]]

# An imported report does not say whether a model wrote it. Only the name that it was given can.
_MODEL_NAME = re.compile(
    r"(?<![a-z])(claude|sonnet|opus|haiku|gpt|gemini|gemma|llama|qwen|deepseek|mistral|grok|kimi|glm|llm)",
    re.IGNORECASE,
)
_VERDICTS = {"b_better": "helps", "a_better": "does worse", "tie": "is not shown to help"}


@dataclass(frozen=True)
class Answer:
    """For one board."""

    verdict: str | None
    """What the model does. None unless a real model and a scanner were both measured well enough."""
    sentences: list[str]


def answer_of(board: Board, conditions: Conditions, dates: Dates) -> Answer:
    real = [each for each in board.contenders if each.score and each.is_real]
    models = _soundest(board, [each for each in real if _uses_model(each)])
    models = [each for each in models if not board.saw_hints(each)] or models
    scanners = _soundest(board, [each for each in real if not _uses_model(each)])
    if not (models and scanners):
        if not real:
            return Answer(None, ["Nothing here has a score, other than through mock."])
        lead = [_leader((models or scanners)[0]), *_runner_up(scanners)]
        where = "on enough of these" if board.members else "here"
        missing = f"No {'scanner' if models else 'real model'} has a score {where}."
        return Answer(None, [*lead, *_wiring(models, conditions), missing])
    # The best model is picked on these same cases, so the test is corrected for all that were tried.
    best = against(scanners[0], models)[0]
    theirs, its = best.scores
    sentences = [
        f"On the cases that they share, {_scoring(best.b, its)}, against {figures.ratio(theirs)} for "
        f"{_named(best.a)}, the best scanner: {_gap(best)}.",
        *_wiring(models, conditions),
        *_triage(models, scanners, conditions),
    ]
    if not best.b.evaluation.model:
        sentences.append("The report was imported, and counts as a model's by its name.")
    if dates.seen_in_training(best.b):
        sentences.append("The model may have seen this code in training.")
    if _is_unsettled(best):
        return Answer(None, [*sentences, "The units that were not finished could change this: no verdict."])
    return Answer(_VERDICTS[best.verdict], sentences)


def headline_of(answers: Mapping[str, Answer]) -> str:
    """`answers` are by the title of their board."""
    places = {
        verdict: titles[0] if len(titles) == 1 else f"{len(titles)} targets"
        for verdict in _VERDICTS.values()
        if (titles := [title for title, answer in answers.items() if answer.verdict == verdict])
    }
    if not places:
        return "Not known yet: no target has full results of both a real model and a scanner."
    word = "Not so far" if "helps" not in places else "Yes" if len(places) == 1 else "It depends"
    return f"{word}: the model {', and '.join(f'{verdict} on {where}' for verdict, where in places.items())}."


def _is_unsettled(comparison: Comparison) -> bool:
    """An outage must not read as a worse model, nor one file that Semgrep cannot parse void a wide gap."""
    unfinished, gap = max(comparison.a.unfinished, comparison.b.unfinished), comparison.difference
    return not gap or (unfinished > 0 and max(gap.low, -gap.high) <= unfinished)


def _uses_model(contender: Contender) -> bool:
    return bool(contender.evaluation.model or _MODEL_NAME.search(contender.evaluation.condition))


def _soundest(board: Board, contenders: list[Contender]) -> list[Contender]:
    return [each for each in contenders if each in board.ranked] or contenders


def _named(contender: Contender) -> str:
    return f"{contender.name} ({', '.join(contender.caveats)})" if contender.caveats else contender.name


def _scoring(contender: Contender, score: float | None) -> str:
    metric = figures.metric(contender.scorecard.headline)
    return f"{_named(contender)} has an {metric} of {figures.ratio(score)}"


def _leader(contender: Contender) -> str:
    return f"{_scoring(contender, contender.value)} (95% interval {figures.interval(contender.score)})."


def _gap(comparison: Comparison) -> str:
    if not comparison.difference:
        return "they share too few cases for a test"
    return f"a paired difference of {comparison.effect}"


def _runner_up(contenders: Sequence[Contender]) -> Iterator[str]:
    if len(contenders) > 1:
        second = against(contenders[0], contenders[1:])[0]
        yield f"Next is {_named(second.b)} with {figures.ratio(second.b.value)}: {_gap(second)}."


def _wiring(models: Sequence[Contender], conditions: Conditions) -> Iterator[str]:
    """Wirings are compared with the model held fixed: that of the best row."""

    def titled(contender: Contender) -> str:
        name = contender.evaluation.condition
        return f"{name} ({conditions[name].title})" if name in conditions else name

    wirings: dict[str, Contender] = {}
    for each in models:
        if each.evaluation.model == models[0].evaluation.model:
            wirings.setdefault(each.evaluation.condition, each)
    if not wirings:
        return
    best, *others = wirings.values()
    model = f" with {best.evaluation.model}" if best.evaluation.model else ""
    if not others:
        yield f"Only one wiring was measured{model}."
    elif tied := [titled(each.b) for each in against(best, others) if each.verdict != "a_better"]:
        yield f"The best wiring{model} is {titled(best)}, but a test cannot tell it from {', '.join(tied)}."
    else:
        yield f"The best wiring{model} is {titled(best)}, significantly ahead of every other."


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
