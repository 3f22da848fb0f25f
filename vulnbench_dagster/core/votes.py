"""What a judge said when asked whether a batch of findings holds one true finding."""

from dataclasses import dataclass
from typing import Annotated, Literal

Fit = Literal["full", "partial", "none"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Vote:
    judge: Annotated[str, "Model spec of the judge."]
    label_id: Annotated[str, "The true finding asked about."]
    ballot: Annotated[int, "Which question about this label, from 1. Its votes see the same findings."]
    iteration: Annotated[int, "Which vote of the ballot, from 1."]
    shown: Annotated[tuple[int, ...], "The finding_index of each finding shown."]
    vote: Annotated[Fit | None, "full, partial or none. Null when the call failed."]
    finding_index: Annotated[int | None, "The finding voted for. For none, the closest one."] = None
    explanation: Annotated[str, "The judge's reason, or why the call failed."]
    call_id: Annotated[str | None, "Joins model_calls."] = None

    @property
    def choice(self) -> tuple[Fit | None, int | None]:
        """Two votes agree when this is equal."""
        return self.vote, None if self.vote == "none" else self.finding_index
