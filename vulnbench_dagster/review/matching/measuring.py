"""Asks a judge about pairs that people have decided, with the question and the voting that scoring uses."""

from collections.abc import Sequence
from dataclasses import dataclass

from vulnbench_dagster.core.evaluation import now
from vulnbench_dagster.core.findings import Finding, UnitError
from vulnbench_dagster.core.labels import Label
from vulnbench_dagster.core.votes import Fit
from vulnbench_dagster.llm.session import Ask, Session
from vulnbench_dagster.review.matching.pairs import Decided
from vulnbench_dagster.scoring.judge.ballots import Ruling, majority
from vulnbench_dagster.scoring.judge.measured import Measurement
from vulnbench_dagster.scoring.judge.search import cast_vote
from vulnbench_dagster.stats.agreement import agreement_of
from vulnbench_dagster.stats.intervals import Estimate


@dataclass(frozen=True)
class Answered:
    true_finding: str | None
    reported: str | None
    is_match: bool
    """By people's decision."""
    ruling: Fit | None
    """None when the judge gave no answer."""
    reason: str


def measure(
    judge: Session, votes: int, pairs: Sequence[Decided], sources: Sequence[str]
) -> tuple[Measurement, list[Answered]]:
    by_id = {each.id: each for each in pairs}

    def rule(id: str, ask: Ask) -> Ruling:
        label, fields = Label(**by_id[id].truth.model_dump()), by_id[id].reported.model_dump()
        batch = {0: Finding(message=fields.pop("description"), **fields)}
        return majority([cast_vote(ask, label, batch, 1, n) for n in range(1, votes + 1)])

    rulings = {
        id: Ruling(None, each.reason) if isinstance(each, UnitError) else each
        for id, each in judge.map(list(by_id), rule).items()
    }
    heard = [
        (by_id[id].truth, by_id[id].verdict == "real", each.fit) for id, each in rulings.items() if each.fit
    ]

    def figures(*yes: Fit) -> dict[str, Estimate]:
        return agreement_of((truth, people, fit in yes) for truth, people, fit in heard)

    measurement = Measurement(
        judge=judge.model.name,
        measured_at=now(),
        sources=tuple(sources),
        pairs=len(heard),
        matches=sum(people for _, people, _ in heard),
        unanswered=len(rulings) - len(heard),
        full=figures("full"),
        with_partial=figures("full", "partial"),
        cost_usd=judge.usage()["cost_usd"],
    )
    return measurement, [
        Answered(
            each.truth.title, each.reported.title, each.verdict == "real", rulings[id].fit, rulings[id].reason
        )
        for id, each in by_id.items()
    ]
