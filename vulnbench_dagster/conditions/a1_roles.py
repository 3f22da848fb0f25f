from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

from pydantic import Field, create_model

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.steps.answers import probability
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.review import review
from vulnbench_dagster.conditions.steps.verify import verify
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.findings import Finding, Outcome, UnitError
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.core.source import SourceFile
from vulnbench_dagster.llm.prompts import prompt
from vulnbench_dagster.llm.replies import Reply
from vulnbench_dagster.llm.session import Ask


class RolesKnobs(FileKnobs):
    triage: bool = True
    """Let the scout score the files first."""
    min_risk: float = Field(0.0, ge=0, le=1)
    """The hunter reads only the files that the scout scores at least this (0: all)."""
    triage_head_bytes: int = Field(1500, ge=1)
    """Bytes from the start of each file that the scout sees."""
    triage_batch: int = Field(10, ge=1, le=100)
    """Files in one call to the scout."""
    verify: bool = True
    """Let the verifier keep or reject each of the hunter's findings."""


class Roles(Condition[RolesKnobs]):
    """A scout scores each file's risk, a hunter reads the risky ones, and a verifier checks each finding."""

    id = "A1"
    title = "Scout, hunter and verifier"
    knobs = RolesKnobs

    def detect(self, bench: Workbench[RolesKnobs]) -> Outcome:
        knobs = bench.knobs
        risks = _scout_in_batches(bench) if knobs.triage else {}
        passed_over = set()

        def hunt(file: SourceFile, ask: Ask) -> list[Finding]:
            if knobs.triage:
                # A file whose batch failed is scouted alone, so that one bad file costs no other.
                risk = (risks if file.path in risks else _scout(bench, ask, [file.path]))[file.path]
                if risk is not None and risk < knobs.min_risk:
                    passed_over.add(file.path)
                    return []
            found = review(ask, bench.brief, listing(file))
            return verify(ask, listing(file), found) if knobs.verify else found

        outcome = bench.each_file(hunt)
        bench.trace["passed_over"] = len(passed_over)
        if passed_over:
            bench.notes.append(f"The scout kept {len(passed_over)} file(s) from the hunter (min_risk).")
        return outcome


def _scout_in_batches(bench: Workbench[RolesKnobs]) -> dict[str, float | None]:
    files, size = bench.view.files, bench.knobs.triage_batch
    batches = {f"(scout {start + 1})": files[start : start + size] for start in range(0, len(files), size)}
    scored = bench.map(list(batches), lambda batch, ask: _scout(bench, ask, batches[batch]))
    return dict(chain.from_iterable(risks.items() for risks in scored.values() if isinstance(risks, dict)))


def _scout(bench: Workbench[RolesKnobs], ask: Ask, paths: Sequence[str]) -> dict[str, float | None]:
    """Scores come back by position, and nothing but the score reaches the hunter."""
    heads: dict[str, SourceFile] = {}
    for path in paths:
        try:
            heads[f"file_{len(heads) + 1}"] = bench.view.read(path, bench.knobs.triage_head_bytes)
        except UnitError:
            continue  # its own unit will say why
    if not heads:
        return {}
    messages = [
        Message("system", prompt(__file__, "a1_roles_scout.txt")),
        Message("user", "\n\n".join(f"{name}:\n{listing(head)}" for name, head in heads.items())),
    ]
    risks = vars(ask(messages, _risks_shape(tuple(heads))))
    return {head.path: probability(risks[name]) for name, head in heads.items()}


@cache
def _risks_shape(names: tuple[str, ...]) -> type[Reply]:
    fields: dict[str, Any] = dict.fromkeys(names, (float, ...))
    return create_model("Risks", __base__=Reply, **fields)
