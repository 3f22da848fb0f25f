"""The flow graphs of a file, as text."""

from collections.abc import Iterator, Mapping

from vulnbench_dagster.analysis.flow.control import build_scopes
from vulnbench_dagster.analysis.flow.definitions import Sources, reaching_definitions
from vulnbench_dagster.analysis.flow.graph import Step
from vulnbench_dagster.analysis.languages import parse


def render_flow(text: str, grammar: str) -> str:
    """A section for each scope. Each step has a row that starts with its source line, then its facts."""
    scopes = build_scopes(parse(text, grammar).root_node, grammar)
    sources = reaching_definitions(scopes)
    scopes.sort(key=lambda scope: scope.first_line)
    numbers = {step: number for number, step in enumerate((s for scope in scopes for s in scope.steps), 1)}
    rows = []
    for scope in scopes:
        rows.append(f"{scope.kind}, lines {scope.first_line}-{scope.last_line}")
        for step, following in zip(scope.steps, [*scope.steps[1:], None], strict=False):
            kind = f" [{step.kind}]" if step.kind else ""
            rows.append(f"{step.line:4}| s{numbers[step]}{kind} {step.code}")
            facts = [*_data_facts(step, sources[step], numbers), *_control_facts(step, following, numbers)]
            if facts:
                rows.append(" " * 8 + "; ".join(facts))
    return "\n".join(rows)


def _data_facts(step: Step, sources: Sources, numbers: Mapping[Step, int]) -> Iterator[str]:
    for name, writers in sources.items():
        yield f"uses {name} from " + " ".join(f"s{n}" for n in sorted(numbers[writer] for writer in writers))
    for verb, names in [("defines", step.accesses.defines), ("changes", step.accesses.changes)]:
        if names:
            yield f"{verb} {', '.join(sorted(names))}"


def _control_facts(step: Step, following: Step | None, numbers: Mapping[Step, int]) -> Iterator[str]:
    """Nothing for a step that only leads to the next row."""
    if step.edges != [("", following)]:
        for when, destination in step.edges:
            yield f"{when} -> {f's{numbers[destination]}' if destination else 'exit'}".strip()
