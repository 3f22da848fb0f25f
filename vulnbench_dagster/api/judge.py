"""`judge`: how far a model's match decisions agree with people's."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from vulnbench_dagster.api.arguments import Config, checked, context_of
from vulnbench_dagster.api.base import Handle, Names, Place, path_of
from vulnbench_dagster.core.errors import BadInput, unknown
from vulnbench_dagster.llm.orders import Origin
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.plumbing.files import check_writable, write_json
from vulnbench_dagster.reports.figures import counted
from vulnbench_dagster.review.matching.measuring import Answered, measure
from vulnbench_dagster.review.matching.pairs import Decided, decisions_file, read_decisions, spread
from vulnbench_dagster.review.matching.sherlock import sherlock_pairs
from vulnbench_dagster.scoring.judge.measured import Measurement, save_measurement
from vulnbench_dagster.scoring.judge.search import JudgeKnobs


@dataclass(frozen=True)
class Checked:
    measurement: Measurement
    answers: list[Answered]
    problems: list[str]


@checked
def judge(
    self: Handle,
    model: str,
    *,
    sherlock: Sequence[Place] = (),
    targets: Names = (),
    sample: int = 100,
    budget: float | None = None,
    config: Config = None,
    output: Place | None = None,
) -> Checked:
    """Measure a judge on the decisions of Sherlock contests, and on those from `review` of these targets."""
    check_writable(path := path_of(output))
    if sample < 1:
        raise BadInput("--sample is the number of pairs to ask about, 1 or more.")
    context = context_of(self, config, budget=budget)
    for name in context.settings.knobs.keys() - JudgeKnobs.model_fields.keys():
        raise unknown("knob of a judge", name, JudgeKnobs.model_fields)
    votes = JudgeKnobs.pick({**context.declared.knobs, **context.settings.knobs}).judge_iterations
    sources = _decisions(self, sherlock, targets)
    known = {each.id: each for _, pairs in sources for each in pairs}
    pairs = spread(known.values())[:sample]
    session = Session(context.model(model), Origin(target="measurement", condition="judge"), self.progress)
    session.model.check_price()
    self.progress.say(
        f"Asking about {len(pairs)} of {counted(len(known), 'pair')}, {counted(votes, 'vote')} each."
    )
    measurement, answers = measure(session, votes, pairs, [name for name, _ in sources])
    if measurement.pairs:
        save_measurement(session.model, votes, measurement)
    if path:
        write_json(path, measurement.record() | {"answers": list(map(asdict, answers))})
    failures = [each.reason for each in answers if not each.ruling]
    problems = [
        f"{model} gave no answer on {counted(len(failures), 'pair')} ({each})." for each in failures[:1]
    ]
    return Checked(measurement, answers, problems)


def _decisions(handle: Handle, sherlock: Sequence[Place], targets: Names) -> list[tuple[str, list[Decided]]]:
    folders = [folder.resolve() for folder in map(path_of, sherlock) if folder]
    sources = [(folder.name, sherlock_pairs(folder)) for folder in folders]
    for name in targets:
        decisions = read_decisions(decisions_file(handle.folders, name)).values()
        if not (sure := [each for each in decisions if each.verdict != "unsure"]):
            raise BadInput(
                f"No match on {name} is decided yet. `vulnbench review --target {name}` asks for some."
            )
        sources.append((name, sure))
    if not sources:
        raise BadInput(
            "Say whose decisions to measure against: --sherlock DIR, or --target NAME after a review."
        )
    return sources
