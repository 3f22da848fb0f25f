"""From the votes on one question to one ruling."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vulnbench_dagster.core.votes import Fit, Vote
from vulnbench_dagster.scoring.metrics import ratio


@dataclass(frozen=True)
class Ruling:
    fit: Fit | None
    """None when the judge could not be heard."""
    reason: str
    finding_index: int | None = None


def majority(votes: Sequence[Vote]) -> Ruling:
    """More than half must choose the same finding. A full vote also counts towards a partial match."""
    if failed := next((vote for vote in votes if vote.vote is None), None):
        return Ruling(None, failed.explanation)
    backers: dict[int | None, list[Vote]] = defaultdict(list)
    for vote in votes:
        if vote.vote != "none":
            backers[vote.finding_index].append(vote)
    for index, backing in backers.items():
        if 2 * len(backing) > len(votes):
            fit: Fit = "full" if 2 * sum(vote.vote == "full" for vote in backing) > len(votes) else "partial"
            return Ruling(
                fit, next((vote for vote in backing if vote.vote == fit), backing[0]).explanation, index
            )
    against = (vote.explanation for vote in votes if vote.vote == "none")
    return Ruling("none", next(against, "the votes do not agree on one finding"))


def agreement(votes: Iterable[Vote]) -> dict[str, float | None]:
    """Most ballots are a plain no, so those with a vote for some finding are also counted apart."""
    ballots = defaultdict(list)
    for vote in votes:
        ballots[vote.label_id, vote.ballot].append(vote.choice)
    heard = [set(each) for each in ballots.values() if len(each) > 1 and all(fit for fit, _ in each)]
    with_match = [choices for choices in heard if choices != {("none", None)}]
    split = sum(len(choices) > 1 for choices in heard)
    return {
        "ballots": len(heard),
        "ballots_with_match": len(with_match),
        "ballots_split": split,
        "agreement": ratio(len(heard) - split, len(heard)),
        "agreement_on_matches": ratio(len(with_match) - split, len(with_match)),
    }
