"""Scores stored findings again, after a label was corrected or under another policy."""

from collections.abc import Sequence
from contextlib import suppress

from vulnbench_dagster.core.evaluation import Evaluation
from vulnbench_dagster.core.scorecard import Match, Result
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.engine.score import score, unstored_score
from vulnbench_dagster.engine.status import Today, kept_policy
from vulnbench_dagster.store.loading import newest_scorecard, scorecards_of


def rescore(context: Context, evaluations: Sequence[Evaluation]) -> list[Result]:
    """Where the request names no policy, each evaluation keeps one that was chosen for it."""
    return [score(_under_its_policy(context, each), each) for each in evaluations]


def renewed(today: Today, result: Result, policy: str | None = None) -> tuple[Result, list[Match] | None]:
    """As it scores today, where finding that out is free. Its matches come with one that is not stored.

    A scorecard under another policy than its own is not stored, since it would replace the user's choice.
    """
    evaluation, card = result.evaluation, result.scorecard
    if not (family := today.free_family(result)):
        return result, None
    own = family.policy(kept_policy(card, family))
    policy = policy if policy in family.policies else own
    context, wanted = today.context.with_settings(policy=policy), today.scoring_hash(policy)
    # Release 0.1 hashed its scoring otherwise, so only its labels and its policy can tell.
    is_as_released = not card.default_policy and card.policy == policy and not today.is_relabelled(result)
    if card.scoring_hash == wanted or is_as_released:
        return result, None
    if policy == own:
        with suppress(PermissionError):  # a workspace that can only be read
            return score(context, evaluation), None
    for earlier in scorecards_of(context.workspace, evaluation.evaluation_id):
        if earlier.scoring_hash == wanted:
            return Result(evaluation, earlier), None
    return unstored_score(context, evaluation)


def _under_its_policy(context: Context, evaluation: Evaluation) -> Context:
    previous = (
        None if context.settings.policy else newest_scorecard(context.workspace, evaluation.evaluation_id)
    )
    if previous:
        return context.with_settings(policy=kept_policy(previous, type(context.family(evaluation.target))))
    return context
