"""Finds the contenders that a command line names, all scored on the same labels under the same policy."""

import re
from collections.abc import Sequence
from dataclasses import replace

from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.reports.contenders import Contender
from vulnbench_dagster.reports.grouping import contenders_of, setting, settings_of
from vulnbench_dagster.reports.stored import Stored, current, history
from vulnbench_dagster.reports.today import as_of_today

PREVIOUS = "previous"


def select(
    workspace: Workspace, selectors: Sequence[str], targets: Sequence[str] = (), policy: str | None = None
) -> list[Contender]:
    context, past = Context(workspace), on_targets(history(workspace), targets)
    found = _as_of_today(context, [_matching(past, selector) for selector in selectors], policy)
    for selector, group in zip(selectors, found, strict=True):
        if not any(each.has_score for each in group):
            card = group[0].scorecard
            raise BadInput(f"{selector} has no score. {card.error or ' '.join(card.notes[-1:])}")
    if not policy and (common := _common_policy(past, found)):
        found = _as_of_today(context, found, common)
    shared = _same_footing(selectors, found, policy)
    tried = set.intersection(*({each.evaluation.target for each in group} for group in found))

    def counts(result: Stored) -> bool:
        """A failure is kept, so that it cannot pass for a target that was never tried."""
        is_failure = result.scorecard.status == "failed" and result.evaluation.target in tried
        return result.footing in shared or is_failure

    chosen = []
    for selector, group in zip(selectors, found, strict=True):
        only = _only(selector, list(filter(counts, group)))
        elsewhere = {each.evaluation.target for each in group if each.has_score} - {
            each[0] for each in shared
        }
        chosen.append(replace(only, elsewhere=tuple(sorted(elsewhere))))
    runs = {
        frozenset((each.rerun or each.evaluation).evaluation_id for each in contender.all_results)
        for contender in chosen
    }
    if len(runs) < len(chosen):
        raise BadInput(f"{' and '.join(selectors)} name the same result twice.")
    names = [each.name for each in chosen]
    return [
        replace(each, name=selector) if names.count(each.name) > 1 else each
        for selector, each in zip(selectors, chosen, strict=True)
    ]


def on_targets(results: list[Stored], targets: Sequence[str]) -> list[Stored]:
    """All of them when no target is named."""
    if not results:
        raise BadInput(
            "This workspace holds no results yet. Make some with `vulnbench run` or `vulnbench score`."
        )
    known = {each.evaluation.target for each in results}
    for name in targets:
        if name not in known:
            raise unknown("target", name, known)
    return [each for each in results if not targets or each.evaluation.target in targets]


def _as_of_today(context: Context, found: list[list[Stored]], policy: str | None) -> list[list[Stored]]:
    """All at once, since a result may be stale only beside a newer one."""
    everyone = sorted((each for group in found for each in group), key=lambda each: each.evaluation.target)
    renewed = dict(zip(everyone, as_of_today(context, everyone, policy), strict=True))
    return [[renewed[each] for each in group] for group in found]


def _common_policy(past: list[Stored], found: list[list[Stored]]) -> str | None:
    """Where they were last scored under different ones: the last that all have been scored under."""
    if len({each.scorecard.policy for group in found for each in group}) == 1:
        return None
    ids = [{each.evaluation.evaluation_id for each in group} for group in found]
    cards = sorted((each.scorecard for each in past), key=lambda card: card.scored_at, reverse=True)
    held = [[card.policy for card in cards if card.evaluation_id in each] for each in ids]
    return next((policy for policy in held[0] if all(policy in each for each in held)), None)


def _terms(selector: str) -> set[str]:
    return {term.strip().lower() for term in re.split("[,|·]", selector)} - {""}


def _words(made: Evaluation) -> set[str]:
    settings = (setting(name, value) for name, value in settings_of(made.variant_json).items())
    words = (
        made.target,
        made.model or made.condition,
        made.condition,
        made.variant,
        made.evaluation_id,
        *settings,
    )
    return {word.lower() for word in words}


def _matching(results: list[Stored], selector: str) -> list[Stored]:
    terms = _terms(selector)
    found = [each for each in results if terms - {PREVIOUS} <= _words(each.evaluation)]
    if not found:
        known = {
            word for each in results for word in (each.evaluation.condition, each.evaluation.model) if word
        }
        raise unknown("result", selector, known)
    if PREVIOUS in terms:
        newest = {(each.rerun or each.evaluation).evaluation_id for each in current(found)}
        found = [each for each in found if each.evaluation.evaluation_id not in newest]
        if not found:
            raise BadInput(f"{selector}: no evaluation comes before the newest.")
    return current(found)


def _same_footing(
    selectors: Sequence[str], found: Sequence[list[Stored]], policy: str | None
) -> set[tuple[str, str, str, str]]:
    """The labels, the policy and the source on each target that all have a score on."""
    scored = [[each for each in group if each.has_score] for group in found]
    footings = [{each.footing for each in group} for group in scored]
    targets = set.intersection(*({target for target, *_ in each} for each in footings))
    if not targets:
        where = (f"{name} on {min(each)[0]}" for name, each in zip(selectors, footings, strict=True))
        raise BadInput(f"They share no target, so their labels differ: {', '.join(where)}.")
    shared = set.intersection(*footings)
    usable = [
        each for each in scored[0] if each.footing in shared and policy in (None, each.scorecard.policy)
    ]
    if len({each.scorecard.family for each in usable}) > 1:
        raise BadInput(f"Scores on {', '.join(sorted(targets))} cannot be pooled. Choose with --target.")
    usable.sort(key=lambda each: each.scorecard.scored_at)
    policy = usable[-1].scorecard.policy if usable else policy
    chosen = {each.evaluation.target: each.footing for each in usable if each.scorecard.policy == policy}
    if apart := sorted(targets - chosen.keys()):
        there = [[each for each in group if each.evaluation.target == apart[0]] for group in scored]
        stale = [
            f"{name} is stale. {each.stale}"
            for name, group in zip(selectors, there, strict=True)
            for each in group
            if each.stale
        ]
        if stale:
            raise BadInput(
                f"On {apart[0]} they were not all scored on the same labels and source: {stale[0]} "
                "Run or score it again, or choose other targets with --target."
            )
        how = (
            f"{name} has policy {held} and labels {labels[:8]}"
            for name, each in zip(selectors, footings, strict=True)
            for target, labels, held, _ in sorted(each)
            if target == apart[0]
        )
        raise BadInput(
            f"On {apart[0]} they were not all scored on the same labels under {policy or 'the same'} policy: "
            f"{'; '.join(how)}. --policy scores them under one."
        )
    return set(chosen.values())


def _only(selector: str, results: list[Stored]) -> Contender:
    """Of several, the one with just that name, else the only full run."""
    candidates = [each for each in contenders_of(results) if each.scored]
    named = [each for each in candidates if _terms(each.name) <= _terms(selector)]
    for narrowed in (candidates, named, [each for each in candidates if not each.is_sample]):
        if len(narrowed) == 1:
            return narrowed[0]
    choices = "  ".join(each.name.replace(" · ", ",") for each in candidates)
    raise BadInput(f"{selector} fits several results. Name one of:  {choices}")
