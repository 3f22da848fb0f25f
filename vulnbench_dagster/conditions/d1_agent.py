from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from typing import Any, get_args

from pydantic import create_model

from vulnbench_dagster.conditions.base import Condition
from vulnbench_dagster.conditions.merging import each_once, over_parts
from vulnbench_dagster.conditions.steps.answers import findings_shape
from vulnbench_dagster.conditions.steps.exploring import Agents
from vulnbench_dagster.conditions.steps.listing import listing
from vulnbench_dagster.conditions.steps.repository import consulted
from vulnbench_dagster.conditions.steps.review import instructions
from vulnbench_dagster.conditions.workbench import Workbench
from vulnbench_dagster.core.brief import Brief
from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.findings import Finding, Outcome
from vulnbench_dagster.core.knobs import FileKnobs
from vulnbench_dagster.core.source import SourceFile, View
from vulnbench_dagster.llm.conversation import Caps
from vulnbench_dagster.llm.prompts import prompt
from vulnbench_dagster.llm.replies import Reply
from vulnbench_dagster.llm.session import Ask
from vulnbench_dagster.places.paths import PathIndex


class AgentKnobs(FileKnobs, Caps):
    pass


class Explorer(Condition[AgentKnobs]):
    """An agent for each file starts from what B3 is shown, and explores the repository with tools."""

    id = "D1"
    title = "Model explores with tools"
    knobs = AgentKnobs

    def inputs(self, bench: Workbench[AgentKnobs]) -> object:
        return consulted(bench.view)

    def detect(self, bench: Workbench[AgentKnobs]) -> Outcome:
        view, agents, paths = bench.view, Agents(bench), PathIndex(sorted(bench.view.readable))
        place = prompt(__file__, "d1_agent_case.txt") if view.cases else prompt(__file__, "d1_agent_app.txt")
        task = (instructions(bench.brief), agents.guidance, prompt(__file__, "d1_agent.txt", place=place))
        system = Message("system", "\n\n".join(task))

        def explore(file: SourceFile, ask: Ask) -> list[Finding]:
            reply = agents.of(ask)([system, Message("user", listing(file))], _shape(bench.brief))
            placed = partial(_placed, view, paths, file.path)
            return [placed(item.finding(), item.file) for item in vars(reply)["findings"]]

        outcome = bench.each(view.files, lambda path, ask: over_parts(bench.parts(path), explore, ask))
        return agents.recorded(replace(outcome, findings=_joined(bench, outcome.findings)))


def _placed(view: View, paths: PathIndex, own: str, finding: Finding, named: str) -> Finding:
    """A name that is no file's is taken for the agent's own. What it finds for a case is that case's."""
    file = own if f"/{own}".endswith(f"/{named}") else paths.resolve(named) or own
    if own in view.cases and file != own:
        return replace(finding, file=own, line=None, location=f"{file}:{finding.line or ''}".rstrip(":"))
    return replace(finding, file=file)


def _joined(bench: Workbench[AgentKnobs], findings: list[Finding]) -> list[Finding]:
    """A bug that several agents report counts once. Only files under review are scored, as for B3."""
    by_file: dict[str | None, dict[str | None, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        by_file[finding.file][finding.unit].append(finding)
    kept = [each for path in bench.view.files for each in each_once(by_file.pop(path, {}).values())]
    if outside := sum(
        each.is_alarm for units in by_file.values() for found in units.values() for each in found
    ):
        bench.notes.append(f"{outside} finding(s) in files that are not under review are left out.")
    return kept


@cache
def _shape(brief: Brief) -> type[Reply]:
    [usual] = get_args(findings_shape(brief).model_fields["findings"].annotation)
    item: Any = create_model("Finding", __base__=usual, file=(str, ...))
    return create_model("Review", __base__=Reply, findings=(list[item], ...))
