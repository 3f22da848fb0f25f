"""`review`: people decide what the detectors claim, and their verdicts are the labels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vulnbench_dagster.api.arguments import checked, context_of
from vulnbench_dagster.api.base import Handle, Place, path_of
from vulnbench_dagster.api.rescore import rescore
from vulnbench_dagster.api.results import Results
from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.engine.context import Context
from vulnbench_dagster.llm.orders import Origin
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.plumbing.files import check_writable, write_atomically
from vulnbench_dagster.reports.figures import counted, dollars
from vulnbench_dagster.review import sheet, suggesting
from vulnbench_dagster.review.claims_desk import ClaimsDesk
from vulnbench_dagster.review.desk import Desk
from vulnbench_dagster.review.matching.desk import MatchesDesk
from vulnbench_dagster.review.summary import Share, shares_of

OnOpen = Callable[[str], object] | None
_NO_FINDINGS = "{} has no findings to review. `vulnbench run` and `vulnbench score` store some."


@dataclass(frozen=True)
class Reviewed:
    labels: Path
    """The file of verdicts."""
    open: int
    decided: int
    shares: list[Share] = field(default_factory=list)
    results: Results | None = None
    """The new scorecards, when verdicts were given."""
    problems: list[str] = field(default_factory=list)


@checked
def review(
    self: Handle,
    *,
    target: str,
    output: Place | None = None,
    from_: Place | None = None,
    suggest: str | None = None,
    budget: float | None = None,
    by: str | None = None,
    port: int = 0,
    on_open: OnOpen = None,
) -> Reviewed:
    """Take verdicts from a file, ask a model for some, and write the open claims, as far as each is asked.

    With none of these, serve the review page until Ctrl-C. `on_open` is given its address.
    """
    check_writable(queue := path_of(output))
    context = context_of(self, budget=budget)
    if suggest and context.model(suggest).provider.is_mock:
        raise BadInput(f"{suggest} is no real model, and its verdicts would become labels. Name a real one.")
    label_format = context.corpus(target).label_format
    if label_format.answer == "prose":
        if output or from_ or suggest:
            raise BadInput(f"The matches of {target} are decided on the page alone. Give only --target.")
        return _review_matches(self, MatchesDesk(context, target, by), port, on_open)
    if not label_format.grows:
        raise BadInput(
            f"{target} has labels of its own. To review its findings, declare its source again under "
            "another name, with no labels: `vulnbench targets add NAME --source DIR`."
        )
    desk, problems = ClaimsDesk(context, target, by), []
    if not (desk.members or desk.read() or from_):
        raise BadInput(_NO_FINDINGS.format(target))
    if filled := path_of(from_):
        counts = sheet.take_verdicts(desk, filled)
        said = "Took {new} new verdict(s) and changed {changed}; {known} were known already."
        self.progress.say(said.format_map(counts))
    if queue and sheet.holds_new_verdicts(desk, queue):
        raise BadInput(f"{queue} holds verdicts that were never taken. Give it to --from, or delete it.")
    if suggest:
        problems = _suggest(context, desk, suggest)
    if queue:
        write_atomically(queue, sheet.queue_text(desk))
    elif not (filled or suggest):
        _serve(self, desk, port, on_open)
    ids = [each.evaluation.evaluation_id for each in desk.members]
    results = rescore(self, evaluations=ids) if ids and (filled or suggest or not queue) else None
    sizes = len(desk.queue()), len(desk.queue(decided=True))
    return Reviewed(desk.path, *sizes, shares_of(desk.pool()), results, problems)


def overlap(results: Results) -> dict[str, list[Share]]:
    """For each of their targets whose labels are verdicts."""
    places = {each.target: each.stored.workspace for each in results if each.family == "reviewed"}
    return {
        name: shares_of(ClaimsDesk(Context(workspace), name).pool()) for name, workspace in places.items()
    }


def _review_matches(handle: Handle, desk: MatchesDesk, port: int, on_open: OnOpen) -> Reviewed:
    if not (desk.pairs or desk.read()):
        raise BadInput(_NO_FINDINGS.format(desk.target))
    _serve(handle, desk, port, on_open)
    return Reviewed(desk.path, len(desk.queue()), len(desk.queue(decided=True)))


def _suggest(context: Context, desk: ClaimsDesk, name: str) -> list[str]:
    session = Session(context.model(name), Origin(target=desk.target, condition="review"), context.progress)
    made, failures = suggesting.suggest(desk, session)
    cost = dollars(session.usage()["cost_usd"])
    context.progress.say(f"{name} suggested {counted(made, 'verdict')}, marked model-labelled. Cost: {cost}.")
    return [f"{name} gave no verdict on {counted(len(failures), 'claim')}: {each}" for each in failures[:1]]


def _serve(handle: Handle, desk: Desk[Any], port: int, on_open: OnOpen) -> None:
    from vulnbench_dagster.web.review import review_pages
    from vulnbench_dagster.web.server import Server

    page = Server(review_pages(desk), port)
    (on_open or handle.progress.say)(page.url)
    page.serve()
