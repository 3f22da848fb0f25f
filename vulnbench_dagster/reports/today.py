"""Stored results as they stand today: scored again where that is free, and else marked stale."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from vulnbench_dagster.core.scorecard import Result
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.rescore import renewed
from vulnbench_dagster.engine.status import today_of, watched_paths
from vulnbench_dagster.reports.stored import Stored, current, history
from vulnbench_dagster.store.last_look import save_look
from vulnbench_dagster.store.loading import newest_first, newest_scorecard
from vulnbench_dagster.store.standing import standing


def as_of_today(context: Context, results: Iterable[Stored], policy: str | None = None) -> list[Stored]:
    """Each under its own policy, or under this one where its labels have it."""
    return [each for group in _by_target(results) for each in _renewed(context, group, policy)]


def under_one_policy(context: Context, results: Iterable[Stored]) -> list[Stored]:
    """Those of each target under the policy that most of them have; of two such, the one used last."""
    united = []
    for group in _by_target(results):
        newest = sorted(group, key=lambda each: (each.has_score, each.scorecard.scored_at), reverse=True)
        policies = Counter(each.scorecard.policy for each in newest)
        united += group if len(policies) == 1 else _renewed(context, group, policies.most_common(1)[0][0])
    return united


def look(context: Context) -> list[Stored]:
    """Every result that stands, as of today. What is stale is noted for SQL."""
    note(context, results := as_of_today(context, current(history(context.workspace))))
    return results


def note(
    context: Context, results: Sequence[Stored], standings: list[dict[str, object]] | None = None
) -> None:
    if results:
        stale = {each.scorecard.scorecard_id: each.stale for each in results if each.stale}
        watched = watched_paths(context, {each.evaluation.target for each in results})
        save_look(context.workspace, stale, watched, standings)


def with_what_stands(results: Iterable[Stored]) -> list[Stored]:
    """Of what a command just made: a rerun that went wrong gives way to the result before it."""
    shown = []
    for each in results:
        workspace, made = each.workspace, each.evaluation
        before = None if made.status == "complete" else standing(newest_first(workspace, made.slot))
        card = (
            before
            and before.evaluated_at < made.evaluated_at
            and newest_scorecard(workspace, before.evaluation_id)
        )
        if before and card:
            earlier = Stored(workspace, before, card, rerun=made)
            shown += as_of_today(Context(workspace), [earlier], each.scorecard.policy)
        else:
            shown.append(each)
    return shown


def _by_target(results: Iterable[Stored]) -> Iterable[list[Stored]]:
    groups = defaultdict(list)
    for each in results:
        groups[each.evaluation.target].append(each)
    return groups.values()


def _renewed(context: Context, results: Sequence[Stored], policy: str | None) -> list[Stored]:
    """Of one target."""
    today = today_of(context, results[0].evaluation.target)
    scored = [renewed(today, Result(each.evaluation, each.scorecard), policy) for each in results]
    stale = today.why_stale([result for result, _ in scored])
    edited = [today.edits_since(each.evaluation) for each in results]
    return [
        each
        if (result.scorecard, why, edits) == (each.scorecard, each.stale, each.edits)
        else replace(each, scorecard=result.scorecard, unstored=matches, stale=why, edits=edits)
        for each, (result, matches), why, edits in zip(results, scored, stale, edited, strict=True)
    ]
